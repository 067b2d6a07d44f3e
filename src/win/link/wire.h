/*
 * What ranks send each other. A message is a header and then records, each padded to 8 bytes.
 * Ranks of one job share a byte order, and creating a window checks that they share this version.
 */
#ifndef WF_WIN_LINK_WIRE_H
#define WF_WIN_LINK_WIRE_H

#include <stddef.h>
#include <stdint.h>

enum { WF_WIRE_VERSION = 1 };

enum wf_header_flag {
    WF_HEADER_ASK = 1,  /* acknowledge once everything up to `sequence` is applied */
    WF_HEADER_PING = 2, /* answer at once */
    WF_HEADER_RMA =
        4, /* the sender has RMA in flight, which messages either way may queue behind */
};

/* Alone, with no records, it takes no sequence number and needs no credit. */
struct wf_header {
    uint64_t sender;
    uint32_t receiver; /* the low half of its id */
    uint32_t sequence;
    uint32_t applied; /* the sender has applied the receiver's messages up to this one */
    uint8_t flags;
    uint8_t credits; /* how many messages past `applied` the receiver may send */
    int16_t error;   /* if not 0, the sender has given up on the receiver */
};

enum wf_record_kind {
    WF_RECORD_SHORT_STORE,  /* wf_short: bytes for `value`, an offset */
    WF_RECORD_SHORT_UPDATE, /* wf_short: likewise, elements of `basic` to combine by `op` */
    WF_RECORD_STORE,        /* wf_long */
    WF_RECORD_UPDATE,       /* wf_long */
    WF_RECORD_LOAD,         /* wf_long: the whole stream, in replies of at most `bytes` */
    WF_RECORD_FETCH,        /* wf_long: an update that replies with the old data */
    WF_RECORD_SWAP,         /* wf_long: the new element and then the comparand */
    WF_RECORD_REPLY,        /* wf_short: `id` is the cookie, `value` a position in the result */
    WF_RECORD_LAYOUT,       /* wf_short: part of a wire form of `id` bytes, from `value` on */
    WF_RECORD_LOCK,   /* wf_short: `op` has wf_lock_flag, `value` is the cookie; riders follow */
    WF_RECORD_UNLOCK, /* wf_short */
    WF_RECORD_SIGNAL, /* wf_short: `op` is a wf_signal, `value` a rank */
    WF_RECORD_LOOKUP, /* wf_region_record: which attached region holds `base`? */
    WF_RECORD_REGION, /* wf_region_record: the answer */
    WF_RECORD_FORGET, /* wf_region_record: that region is detached */
    WF_RECORD_KINDS,
};

enum {
    WF_SLOT_NONE = UINT8_MAX, /* the layout is the predefined type `basic` */
    WF_RIDERS_MAX = 1024,     /* bytes of records that ride on a lock request */
    WF_SHORT_LOAD = 1024,     /* up to this size a load is read before the next record runs */
};

struct wf_record {
    uint8_t kind, op, basic, slot;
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
    int64_t cookie;
};

enum wf_lock_flag { WF_LOCK_EXCLUSIVE = 1, WF_LOCK_AND_RELEASE = 2 };

enum wf_signal {
    WF_SIGNAL_ROUND = 0, /* of a barrier; one for each doubling of the ranks */
    WF_SIGNAL_COMPLETE = 22,
    WF_SIGNAL_POST,
    WF_SIGNAL_DEAD,    /* `value` is 1 + the job's rank of a dead member */
    WF_SIGNAL_INQUIRE, /* I have waited long for your lock: are its holders alive? */
};

static inline size_t wf_padded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

#endif
