/* What ranks of one host can do besides sending messages: share memory, and copy between them. */
#ifndef WF_BASE_LOCAL_H
#define WF_BASE_LOCAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <sys/uio.h>

struct wf_endpoint;

/* Memory for windows. A shared segment is a file with no name, so it ends with its last user. */
struct wf_segment {
    char *base;
    size_t size;
    bool is_on_heap;
};

struct wf_segment_ops {
    /* Makes a file whose first `backed` bytes have their pages. The caller closes it. */
    int (*create)(size_t size, size_t backed, int *file);
    void (*close)(int file);
    /* With `file` -1, maps private memory. `alignment` is a power of two. The memory is zeroed. */
    int (*map)(int file, size_t size, size_t alignment, struct wf_segment *segment);
    /* Does nothing to a segment that is all zero. */
    void (*unmap)(struct wf_segment *segment);
    /* Gives a part its pages, near the caller, unless the segment may be meant to stay sparse. */
    int (*back)(const struct wf_segment *segment, int file, size_t offset, size_t size);
    /* The alignment that gives a part of this size the best pages. */
    size_t (*alignment)(size_t size);
};

/* A file that another process has passed. With `file` -1 it tells that the sender has none. */
struct wf_passed_file {
    uint64_t tag;
    uint64_t sender; /* its worker's id */
    int file;
    pid_t pid;        /* the sender's; 0 if it is not visible from here */
    uint64_t note[4]; /* whatever the sender has to say with it */
};

enum { WF_CMA_ENTRIES = 256 };

/* A cross-process copy, in which the kernel moves data between two processes' private memory. */
struct wf_cma_copy {
    bool read;     /* from `remote` to `local` */
    int64_t bytes; /* in the shorter list */
    size_t local_count, remote_count;
    struct iovec local[WF_CMA_ENTRIES], remote[WF_CMA_ENTRIES];
};

enum wf_cma_result {
    WF_CMA_MOVED,
    WF_CMA_FORBIDDEN, /* by ptrace rules, seccomp or the kernel's build */
    WF_CMA_GONE,
    WF_CMA_BAD_ADDRESS,
};

/* The calls that take no endpoint need no lock. */
struct wf_local_ops {
    /* Before two ranks are peers, each knows the other by a name, to which it can pass files. */
    uint64_t (*name)(const struct wf_endpoint *endpoint);
    bool (*name_exists)(uint64_t name);
    /*
     * Both may return WF_AGAIN. pass() fills in the sender and the pid itself. Files with other
     * tags are kept. The collector closes the file.
     */
    int (*pass)(struct wf_endpoint *endpoint, uint64_t name, struct wf_passed_file passed);
    int (*collect)(struct wf_endpoint *endpoint, uint64_t tag, struct wf_passed_file *passed);

    /* Whoever has been passed an endpoint's own file can make a peer of it, any number of times. */
    int (*own_file)(const struct wf_endpoint *endpoint);
    int (*attach)(struct wf_endpoint *endpoint, const struct wf_passed_file *passed,
                  uint64_t *peer);

    bool (*is_alive)(uint64_t peer);
    /* Whether it sleeps and has hardly polled since the last call, so that a message would be slow.
     */
    bool (*is_asleep)(struct wf_endpoint *endpoint, uint64_t peer);
    /* Has it poll, if it sleeps, since something has changed in shared memory. */
    void (*wake)(struct wf_endpoint *endpoint, uint64_t peer);

    /*
     * This endpoint and its peers share a pool, to which they add `each`. Sets what this one has of
     * it to `count`. Returns false, and changes nothing, if the pool has too little left.
     */
    bool (*borrow)(struct wf_endpoint *endpoint, int64_t count, int64_t each);

    bool (*can_copy)(uint64_t peer);
    /* Copies until either list ends, or a page cannot be reached. */
    enum wf_cma_result (*copy)(uint64_t peer, const struct wf_cma_copy *copy, int64_t *moved);

    /*
     * A peer that is polling can do a copy while this rank does another. reserve_copy() returns the
     * one to fill in and offer, or null. collect_copy() returns false while the peer is at work,
     * and takes back a copy that it has not begun. abandon_copy() is for a peer that has failed.
     */
    struct wf_cma_copy *(*reserve_copy)(struct wf_endpoint *endpoint, uint64_t peer);
    void (*offer_copy)(uint64_t peer, uint64_t own_id);
    bool (*collect_copy)(uint64_t peer, bool *done);
    void (*abandon_copy)(uint64_t peer);

    /* The descriptor on which weft-info asks for this rank's state, and the way to answer it. */
    int (*requests)(const struct wf_endpoint *endpoint);
    void (*answer_requests)(struct wf_endpoint *endpoint, void (*write)(void *context, FILE *file),
                            void *context);
};

#endif
