/* The collective steps that create a window. Each fails on all ranks alike, or on none. */
#ifndef WF_WIN_CREATE_MEETING_H
#define WF_WIN_CREATE_MEETING_H

#include "win/create/runtime.h"

/* What a team keeps from its latest full meeting, so that its next windows need none. */
struct wf_roster {
    struct wf_list link;    /* among its worker's */
    struct wf_group *group; /* null on all ranks or on none */
    uint64_t latest_id;
    struct wf_spare spare; /* that all have agreed to try for the next window */
};

struct weft_team {
    struct weft_team_ops ops; /* a native team has no collectives here */
    weft_win *win;
    struct wf_instance *instance;
    struct wf_roster roster;
};

enum { WF_ROUND_MAX = 256 };

struct wf_meeting {
    weft_team *team;
    struct wf_context *context;
    const char *call; /* for warnings */
    int rank, ranks;
    uint64_t id; /* the window's */
    struct wf_group *group;

    /* What the ranks have told each other. */
    bool on_fabric;       /* Some rank is reached through it. */
    bool spans_machines;  /* With WEFT_SHM=0, the ranks of one machine need it too. */
    bool all_are_mates;   /* They must share memory, although WEFT_SHM=0 forbids mailboxes. */
    bool no_target_cpu;   /* Some rank has asked for that. */
    bool single_elements; /* All have promised them, and allow the NIC's atomics. */
    bool same_op;
    bool all_far; /* Even mates go through the fabric. */

    int machine_rank; /* how many lower ranks this machine has */
    int machine_size;
    const struct wf_endpoint *listed; /* the one whose address the group's table has */

    /* A host that lacks a collective has its allgather stand in. This has the latest records. */
    void *heard;
    alignas(8) char room[WF_SMALL_TEAM * WF_ROUND_MAX];
};

/* Each rank gives a value and its complement. Their maxima then tell the largest and the least. */
struct wf_spread {
    int64_t value, complement;
};

static inline struct wf_spread wf_spread_of(uint64_t value)
{
    const int64_t biased = (int64_t)(value ^ UINT64_C(1) << 63);

    return (struct wf_spread){biased, ~biased};
}

static inline uint64_t wf_largest(struct wf_spread spread)
{
    return (uint64_t)spread.value ^ UINT64_C(1) << 63;
}

static inline uint64_t wf_least(struct wf_spread spread)
{
    return (uint64_t)~spread.complement ^ UINT64_C(1) << 63;
}

static inline bool wf_is_alike(struct wf_spread spread)
{
    return spread.value == ~spread.complement;
}

static inline struct wf_port *wf_meeting_port(const struct wf_meeting *meeting, int port)
{
    return &meeting->context->worker.ports[port];
}

static inline void wf_meeting_enter(const struct wf_meeting *meeting)
{
    wf_enter(&meeting->context->worker, (struct wf_call){meeting->call, NULL});
}

static inline void wf_meeting_leave(const struct wf_meeting *meeting)
{
    wf_leave(&meeting->context->worker);
}

/* Unless said, all that follows is collective, and without the lock. */

/* meeting.c. Beginning is local. Opening also finds room, if the team's host lacks a collective. */
void wf_meeting_begin(struct wf_meeting *meeting, weft_team *team);
int wf_meeting_open(struct wf_meeting *meeting);
void wf_meeting_close(struct wf_meeting *meeting);

/* Gives each int64_t in `words` the largest value that any rank has. */
int wf_find_maxima(struct wf_meeting *meeting, void *words, size_t bytes);

/* Likewise, for less than a round's bytes. Returns the first rank's error, with its text. */
int wf_meet(struct wf_meeting *meeting, int error, void *words, size_t bytes);
int wf_agree(struct wf_meeting *meeting, int error);

/* For at most the bytes of an error's text. */
int wf_broadcast(struct wf_meeting *meeting, int root, void *data, size_t bytes);

/* Finds the first rank whose value is not that of rank 0. */
int wf_find_unlike(struct wf_meeting *meeting, uint64_t value, int *rank);

/* As weft_team_ops's `share`, for records of at most a round's bytes. */
int wf_share(struct wf_meeting *meeting, const void *mine, size_t bytes, bool node_only,
             weft_team_take *take, void *state);

/* team.c. The first is local. */
int wf_check_team(const weft_team *team);

/* Makes a native team, which takes over `win`. An `error` fails it on all. */
int wf_team_adopt(struct wf_meeting *meeting, int error, weft_win *win, weft_team **team);

/* Only for a team whose host has that call. */
int wf_team_allreduce_max(const weft_team *team, int64_t *values, size_t count);
int wf_team_share(const weft_team *team, const void *mine, size_t bytes, bool node_only,
                  weft_team_take *take, void *state);

/* roster.c. Neither call involves another rank. */
void wf_roster_keep(weft_team *team, struct wf_group *group, uint64_t latest_id);
void wf_roster_forget(weft_team *team);

/*
 * If every rank has a `ready` window, all of one `kind`, this fills its directory from their
 * entries and sets *agreed. If all offer the same spare, the team's next window will try it.
 */
int wf_confirm(struct wf_meeting *meeting, weft_win *ready, uint64_t kind,
               const uint64_t entries[WF_COLUMNS], struct wf_spare *offer, bool *agreed);

/* members.c */

enum { WF_NO_ROUTE = WF_AGAIN + 1, WF_NODES_DIFFER };

/* Gives the meeting a new group. Ranks that `have_met` across the fabric need no trial. */
int wf_make_group(struct wf_meeting *meeting, bool have_met);

/* Among the mates alone. Maps the group's table; a leader that has it filled calls `fill` first. */
int wf_make_table(struct wf_meeting *meeting, void (*fill)(void *context), void *context);

/* Fills the table, with the addresses on `endpoint` unless that is null. */
int wf_gather_members(struct wf_meeting *meeting, struct wf_endpoint *endpoint, uint64_t token,
                      int error);

/* Local. Null unless a meeting, perhaps on another thread, has opened it. */
struct wf_endpoint *wf_fabric_so_far(struct wf_context *context);

/* network.c. May fail on this rank alone. Afterwards the fabric's port is open. */
int wf_join_network(struct wf_meeting *meeting, int error);

/* trial.c. With WF_NO_ROUTE, the error's text names the two ends. */
int wf_try_route(struct wf_meeting *meeting, struct wf_endpoint *endpoint);

/* connect.c. Among the mates alone. */

/* Passes each mate that it `sends_to` what `give` says, and hands `take` what others pass. */
struct wf_exchange {
    uint64_t tag;
    bool (*sends_to)(const struct wf_group *group, int place); /* null for none, as is the next */
    bool (*hears_from)(const struct wf_group *group, int place);
    void (*give)(int place, struct wf_passed_file *passed, void *context);
    int (*take)(const struct wf_passed_file *passed, void *context);
    void *context;
};

bool wf_is_leader(const struct wf_group *group, int place);
bool wf_is_follower(const struct wf_group *group, int place);

/* With the lock, when a wait for those mates is due. Fails if one has ended. */
int wf_check_mates(const struct wf_meeting *meeting,
                   bool (*is_awaited)(const struct wf_group *group, int place),
                   struct wf_wait *wait);
int wf_exchange_files(const struct wf_meeting *meeting, const struct wf_exchange *exchange);
int wf_connect_mailboxes(struct wf_meeting *meeting, int error);

/*
 * placement.c. Maps the host's segment, among the mates alone. A rank that comes with an `error`,
 * and then perhaps with no window, still plays its part.
 */
int wf_place(struct wf_meeting *meeting, weft_win *win, int error);

/* Local. Whether the window would have got the same part as the one that the spare is from. */
bool wf_fits_spare(const weft_win *win, const struct wf_spare *spare);

/* As wf_place(), but takes the spare's segment if that fits every mate. */
int wf_place_in_spare(struct wf_meeting *meeting, weft_win *win, int error, struct wf_spare *spare);

/* schemes.c. Before the window is placed: whether the NIC takes atomics and locks. */
int wf_negotiate_schemes(struct wf_meeting *meeting, weft_win *win);

/* Local, once it is placed. */
int wf_choose_schemes(weft_win *win);

/* Once the window is confirmed: all that it needs to do without its targets' CPUs. */
int wf_equip_for_idle_targets(struct wf_meeting *meeting, weft_win *win);

/* create.c */
int wf_create_team_window(weft_team *team, weft_win **win);

/* Over the window's ranks, which `team` may have. An `error` fails it on all. */
int wf_create_annex(weft_team *team, weft_win *win, int64_t size, int error, weft_win **annex);

#endif
