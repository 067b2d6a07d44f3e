/*
 * What the protocols need of the machine: a clock, randomness, sleeping and threads. Everything in
 * src/link and src/win goes through this table, so that it can also run on simulated time.
 */
#ifndef WF_BASE_PLATFORM_H
#define WF_BASE_PLATFORM_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wf_thread;

struct wf_platform {
    /* Nanoseconds on a clock that all ranks of a host share. It is never 0. */
    int64_t (*now)(void);
    /* Gives a number that nobody can guess, and that is never 0. */
    int (*random)(uint64_t *value);

    /* Lets another thread have the core. Every busy wait calls this sooner or later. */
    void (*yield)(void);
    /* How often a wait polls in vain before it starts to yield. */
    unsigned spins;

    /* Differs between any two living threads. */
    uintptr_t (*thread_id)(void);
    /* Sets *thread before `run` begins. The thread takes none of the program's signals. */
    int (*start)(void (*run)(void *argument), void *argument, struct wf_thread **thread);
    void (*join)(struct wf_thread *thread);

    /* Ends the thread's current sleep, or else its next. */
    void (*alert)(struct wf_thread *thread);
    /*
     * The thread itself sleeps until a descriptor is ready, or at most `nanoseconds` unless that is
     * negative. Returns whether it was alerted. The list has room for one entry past `count`.
     */
    bool (*sleep)(struct wf_thread *thread, struct pollfd *descriptors, size_t count,
                  int64_t nanoseconds);
    /* The same, with a limit that another thread may move. The list has room for two more. */
    bool (*doze)(struct wf_thread *thread, struct pollfd *descriptors, size_t count,
                 int64_t nanoseconds);
    /* Has the thread's current doze, if any, end that long from now, and does not wake it. */
    void (*prolong)(struct wf_thread *thread, int64_t nanoseconds);

    /* Null, or a profiler's function: see weft_observe_waits(). */
    void (*observe_wait)(int world_rank, int begins);
};

/* The operating system's. */
extern const struct wf_platform wf_system_platform;

#endif
