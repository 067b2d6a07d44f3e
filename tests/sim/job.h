/* A job: its hosts and ranks, what is done to them, and what is counted. A process runs one. */
#ifndef TESTS_SIM_JOB_H
#define TESTS_SIM_JOB_H

/* This comes first, since its parameters have the names of support.h's variables. */
#include "win/create/runtime.h"

#include "../rma/support.h"
#include "engine.h"
#include "memory.h"
#include "nic.h"

/* All zero is a job without faults. Chances are in thousandths. */
struct faults {
    int delay;             /* that a packet is late, so that others overtake it */
    int64_t longest_delay; /* nanoseconds */
    int stragglers;        /* how many packets are late enough for the locks to back off */
    int refusal;           /* that a post finds no room */
    int failed_registration;
    int preempt_every; /* basic blocks of the library, on average; 0 is never */
    int64_t longest_preemption;
    int64_t longest_hold; /* of a thread before an atomic operation that the seed picks */
    int stops;            /* how many preemptions are long, or stop a whole rank */
    int slow_rank;        /* the chance that a rank is */
    int64_t death_after;  /* this many calls have returned, some rank dies; 0 is never */
    bool forbids_copies;  /* between processes */
};

struct setup {
    int ranks, per_host;
    bool deals_ranks;  /* to the hosts in turn, rather than in blocks */
    bool native_team;  /* rather than one whose allgather the host supplies, as an MPI does */
    bool host_reduces; /* It supplies a reduction too. */
    bool host_shares;  /* And a `share`. */
    bool splits_hosts; /* That takes each host for two nodes. */
    int small_team;
    bool host_polls; /* while it waits, even if there is a helper thread */
    bool is_coarse;  /* Idle waits cost less to simulate, as engine.c tells. */
    bool is_verbose;
    struct nic nic;
    struct wf_settings settings;
    unsigned spins;
    struct faults faults;
};

enum count {
    CONNECTIONS,   /* the most at one time; without connections, the peers that it reached */
    MESSAGES_SENT, /* this and the next on the host too, and with or without records */
    MESSAGES_RECEIVED,
    POSTS,           /* reads, writes and atomics */
    CROSSINGS,       /* of the network, on the longest chain of cause and effect that ends here */
    WAKEUPS,         /* of the helper thread by a message or a completion */
    TIMEOUTS,        /* of its sleeps, which the clock ended */
    RECEIVES_LACKED, /* messages that found none posted */
    DIALS_DROPPED,   /* by its listener */
    COUNTS
};

struct host {
    struct account shared;
    int64_t connections, connections_now; /* The first is the most at one time. */
    int64_t lenders, borrowed;            /* of its pool of connections */
    int64_t sends_until, receives_until;  /* Its NIC is busy. */
};

struct rank {
    struct wf_list actors;
    bool is_dead;
    int64_t stopped_until;
    int calls_until_stop; /* on its endpoints, if not 0; only rank_resume() ends that stop */
    int slowness;

    int number;
    bool expects_errors; /* It ends at the first call that reports a death. */
    weft_team *world;    /* This and the next are its values of the variables in support.h. */
    enum flavor flavor;

    struct host *host;
    struct account account;
    int64_t counts[COUNTS], connections_now;
    struct bell *state_requests[WF_CONTEXTS_MAX]; /* one for each worker */
    int workers;
    struct wf_instance instance;
};

extern struct setup setup;
extern struct job {
    struct rank *ranks;
    struct host *hosts;
    int host_count;
    int living;         /* ranks that have not returned or died */
    int ports_on_trial; /* which the library has opened, and not yet taken into use */
    bool has_death;
} job;

/* Runs `program` on every rank, with `world` set. Returns only if all went well. */
void job_run(void (*program)(void));

/* Ends the process. */
_Noreturn void job_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A line with the time and the rank, if the run is verbose. */
void job_trace(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For the engine, around each stretch that an actor runs. */
void rank_enter(struct rank *rank);
void rank_leave(struct rank *rank);

/* Has the rank's busy waits look again. */
void rank_stir(struct rank *rank);

/* All its threads stand still until then. */
void rank_stop(struct rank *rank, int64_t until);
void rank_resume(struct rank *rank);
void rank_kill(struct rank *rank);

/* team.c: what the host runtime does, without Weft and without messages. */
int host_allgather(const void *mine, void *all, size_t bytes, void *context);
int host_allreduce_max(int64_t *values, size_t count, void *context);
int host_share(const void *mine, size_t bytes, int node_only, weft_team_take *take, void *state,
               void *context);
void host_barrier(void);
void host_note_death(void);

/* One turn of a wait outside Weft. It makes progress only if no helper thread does. */
void host_idle(void);

/* watchdog.c */
void watchdog_start(void);

/* Says that a call has returned. */
void watchdog_note_progress(void);

/* Says that the job may stand still until then. */
void watchdog_excuse(int64_t until);

/* Allows that much more time. A delay that can recur in a deadlock must not restart the clock. */
void watchdog_extend(int64_t nanoseconds);

/* The caller stays out of Weft for that long. */
void compute(int64_t nanoseconds);

/* preempt.c. Counts a call that has returned. */
void faults_note_progress(void);

#endif
