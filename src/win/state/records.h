/* What a window's ranks put in their messages. */
#ifndef WF_WIN_STATE_RECORDS_H
#define WF_WIN_STATE_RECORDS_H

#include "link/wire.h"

enum wf_record_kind {
    WF_RECORD_SHORT_STORE,  /* wf_short: bytes for `value`, an offset */
    WF_RECORD_SHORT_UPDATE, /* wf_short: likewise, elements of `basic` to combine by `op` */
    WF_RECORD_STORE,        /* wf_long */
    WF_RECORD_UPDATE,       /* wf_long */
    WF_RECORD_LOAD,         /* wf_long: the whole stream, in replies of at most `bytes` */
    WF_RECORD_FETCH,        /* wf_long: an update that replies with the old data */
    WF_RECORD_SWAP,         /* wf_long: the new element and then the comparand */
    WF_RECORD_DETACHED,     /* wf_long: that part of an operation found no memory attached */
    WF_RECORD_REPLY,        /* wf_short: `id` is the cookie, `value` a position in the result */
    WF_RECORD_LAYOUT,       /* wf_short: part of a wire form of `id` bytes, from `value` on */
    WF_RECORD_EVICT,        /* wf_short: please empty this `slot` */
    WF_RECORD_LOCK,         /* wf_short: `op` has wf_lock_flag, `value` is the cookie */
    WF_RECORD_LOCK_NOTICE,  /* wf_short: `op` is a wf_lock_notice */
    WF_RECORD_SIGNAL,       /* wf_short: `op` is a wf_signal */
    WF_RECORD_NOTIFY,       /* wf_short: add 1 to counter `value` */
    WF_RECORD_GATHER,       /* wf_short: `op` is a wf_gather_op */
    WF_RECORD_FREEING,      /* wf_short: have you begun to free the window? `value` is the cookie */
    WF_RECORD_LOOKUP, /* wf_region_record: which region holds `base`? Tell of `size` regions */
    WF_RECORD_REGION, /* wf_region_record: one of them */
    WF_RECORD_FORGET, /* wf_region_record: nothing in that range is as I have told */
    WF_RECORD_KINDS,
};

enum {
    WF_SLOT_NONE = UINT8_MAX, /* the layout is the predefined type `basic` */
    WF_AFTER_LOADS = 1, /* as the `slot` of a signal or notification: it waits for long loads */
    WF_EARLY_BYTES = 64 << 10, /* of records that may travel ahead of a post */
    WF_SHORT_LOAD = 1024,      /* up to this size a load is read before the next record runs */
};

struct wf_record {
    uint8_t kind;
    uint8_t op : 6, rounding : 2; /* rounding.h */
    uint8_t basic, slot;
    uint32_t length; /* of the payload after the struct that starts with this one */
    uint64_t id;     /* the window's, unless the kind says otherwise */
};

struct wf_short {
    struct wf_record record;
    int64_t value;
};

/* `bytes` of the packed stream, from `position` on, of `count` items of a layout at `offset`. */
struct wf_long {
    struct wf_record record;
    int64_t offset, count, position, bytes;
    int64_t cookie;
};

struct wf_region_record {
    struct wf_record record;
    int64_t base, size;
    uint64_t address, key;
    int32_t rank; /* the sender's */
    uint32_t has_key;
    int64_t cookie; /* from an owner: its count of detaches */
};

enum wf_lock_flag {
    WF_LOCK_EXCLUSIVE = 1,
    WF_LOCK_LEASE = 2, /* may I keep it between epochs? The name of a beacon follows */
};

/* The answer to a lock request is one of these, or else a death as wf_control records it. */
enum { WF_GRANTED = 0, WF_LEASED = -1 };

/* The other messages about locks. Nobody waits to send one, and none gets a reply. */
enum wf_lock_notice {
    WF_NOTICE_UNLOCK,
    WF_NOTICE_CONTENDED, /* To a lock's owner, from its host: I wait, so end any lease. */
    WF_NOTICE_RECALL,    /* From owner `value`: give my lock back once you are outside an epoch. */
    WF_NOTICE_INQUIRE,   /* From rank `value`: I have waited long, so who has your lock? */
    WF_NOTICE_HOLDER,    /* The answer, which is a wf_holder. */

    /* The rest is for scheme/lock_mode.c. */
    WF_NOTICE_LOOK,    /* To a host's leader: a rank here has begun to wait, or has left. */
    WF_NOTICE_PHASE,   /* Down the tree: `value` is the new phase. */
    WF_NOTICE_WANTED,  /* Up the tree: a rank below waits, in phase `value`. */
    WF_NOTICE_DRAINED, /* Up the tree: no rank below is inside, in phase `value`. */
    WF_NOTICE_BLOCKER, /* Both ways: the wf_holder that a change of mode waits for. */
    WF_NOTICE_LOST,    /* Both ways: it waits for a dead rank, as wf_control records that. */
    WF_NOTICES,
};

enum wf_gather_op {
    WF_GATHER_ROWS,   /* from byte `value` on */
    WF_GATHER_MAXIMA, /* for the host's set of words number `value` */
};

enum wf_signal {
    /* For these, `value` is the sender's rank. */
    WF_SIGNAL_MATES = 0,  /* a barrier's rounds: one for each doubling of a host's ranks */
    WF_SIGNAL_HOSTS = 16, /* and one for each doubling of the hosts */
    WF_SIGNAL_COMPLETE = 36,
    WF_SIGNAL_POST,
    WF_SIGNAL_AHEAD, /* My operations and complete that follow may have overtaken your post. */

    /* Nobody waits to send the rest. */
    WF_SIGNAL_DEAD,      /* `value` is 1 + the job's rank of a dead member. */
    WF_SIGNAL_WHERE,     /* Have you reached barrier number `value`? */
    WF_SIGNAL_HERE,      /* The answer: 1 + the rank that I wait for in it, or 0 for no. */
    WF_SIGNAL_ROLL_CALL, /* Check on the next rank, as scheme/roll_call.c says. */
    WF_SIGNALS,
};

/* The bytes that a record takes up, given that its kind is known. */
static inline size_t wf_record_size(const void *record)
{
    const struct wf_record *start = record;
    size_t head = sizeof(struct wf_short);

    if (start->kind >= WF_RECORD_STORE && start->kind <= WF_RECORD_DETACHED)
        head = sizeof(struct wf_long);
    else if (start->kind >= WF_RECORD_LOOKUP)
        head = sizeof(struct wf_region_record);
    return wf_padded(head + start->length);
}

/* Starts a record with a payload of `bytes`. Returns where they go. */
static inline void *wf_short_fill(struct wf_short *message, struct wf_record record, int64_t offset,
                                  int64_t bytes)
{
    record.length = (uint32_t)bytes;
    *message = (struct wf_short){record, offset};
    return message + 1;
}

/* No record from a peer is trusted. This is the error for a wrong one. */
#define wf_malformed(what) wf_fail(WEFT_ERR_PEER, "it sent " what)

#endif
