/*
 * Who a window's ranks are. A worker's windows with the same ranks in the same order share this.
 *
 * Ranks that can share memory form a host. They are each other's mates, and the first of them is
 * the leader. What is known of every rank is in a table that a host has once. A rank itself keeps
 * only its mates, and contacts for the ranks that it has used or heard from.
 */
#ifndef WF_WIN_STATE_GROUP_H
#define WF_WIN_STATE_GROUP_H

#include "win/state/context.h"

struct wf_member {
    uint64_t id;    /* its worker's */
    uint64_t host;  /* equal among mates, or 0 if it shares memory with nobody */
    uint64_t token; /* for the trial of the route */
    int32_t world_rank, chunk_max;
    int32_t leader, place, mates; /* its host's first rank; its place there; how many there are */
    int32_t position;             /* in the order of hosts, which wf_group_index() fills in */
    bool has_helper, has_shm, lacks_mailbox;
    char address[WF_ADDRESS_MAX];
};

struct wf_mate {
    int rank, world_rank;
    uint64_t id;
    uint64_t socket; /* the name of the one that takes files */
    struct wf_contact *contact;
};

/* The table starts with this. */
struct wf_census {
    alignas(uint64_t) int hosts;
    int own_host;
    int narrowest; /* the fewest ranks that any host has */
};

/* What a rank asks of its host's segment. */
struct wf_part_wanted {
    int64_t size;
    uint32_t alignment;
    uint8_t flavor;
    bool noncontiguous;
};

/* What it has got. */
struct wf_portion {
    struct wf_part_wanted wanted;
    uint64_t offset; /* of its memory */
    int64_t largest; /* of the mates' sizes */
    unsigned reuses; /* of that segment so far */
};

/* The segment of a window that has been freed, which may serve another. */
struct wf_spare {
    uint64_t window; /* its id, or 0 if there is none */
    struct wf_segment segment;
    struct wf_host_words *words;
    struct wf_portion part;
};

struct wf_group {
    struct wf_member *members;
    struct wf_map contacts; /* by id */
    int rank, ranks;
    int hosts, own_host;
    int mate_count, place;
    int *mate_ranks; /* in order, with this rank */
    struct wf_mate *mates;

    /* Like `members`, these lie in the table. */
    struct wf_census *census;
    int *leaders;
    int *by_position, *starts; /* Host h has the positions from starts[h] up to starts[h + 1]. */
    int *by_id;                /* a hash table of 1 + rank */

    struct wf_context *context;
    struct wf_list link;
    uint64_t key;   /* the same on all its ranks; 0 while other teams may not use it */
    unsigned users; /* windows and teams */
    bool nics_add;  /* Every rank's NIC adds to 64-bit words by itself. */
    struct wf_segment table;
    struct wf_contact *stand_in; /* has failed, and answers for a rank that cannot be reached */
    struct wf_spare retired;
};

/* A small group has a table on each rank, and all its contacts from the start. */
static inline bool wf_is_small(const struct wf_instance *instance, int ranks)
{
    return ranks <= instance->small_team;
}

static inline bool wf_is_mate(const struct wf_group *group, int rank)
{
    return group->members[rank].leader == *group->mate_ranks;
}

/* Whether messages to `rank` go by mailbox. That depends on the two processes alone. */
static inline bool wf_shares_mailbox(const struct wf_group *group, int rank)
{
    return rank != group->rank && wf_is_mate(group, rank) && group->members[rank].has_shm &&
           group->members[group->rank].has_shm;
}

/* The leader of the host that lies that far ahead in the ring of hosts, or behind if negative. */
static inline int wf_leader_at(const struct wf_group *group, int distance)
{
    const int host = group->own_host + distance;

    return group->leaders[host < 0               ? host + group->hosts
                          : host >= group->hosts ? host - group->hosts
                                                 : host];
}

/* These make a group, in this order and without the lock. It starts with one user. */
struct wf_group *wf_group_new(struct wf_context *context, int rank, int ranks,
                              const struct wf_mate *mates, int mate_count);
size_t wf_group_table_size(int ranks);
int wf_group_map_table(struct wf_group *group, int file);

/* For whoever has written the members. Returns false if they disagree on who shares a host. */
bool wf_group_index(struct wf_group *group);

/* The rest is with the lock. Once the table is complete, this gives the group its contacts. */
int wf_group_open(struct wf_group *group);
void wf_group_leave(struct wf_group *group);

/* Lets RMA reach the mates too, this rank included. */
int wf_group_route_mates(struct wf_group *group);

/* The slow half of wf_contact_of(). If it fails, it sets the error's text and gives the stand-in.
 */
struct wf_contact *wf_group_reach(struct wf_group *group, int rank) __attribute__((cold));

/* The worker's handler for the first message from a rank. Null if no group has it. */
struct wf_contact *wf_groups_identify(struct wf_worker *worker, uint64_t id);

#endif
