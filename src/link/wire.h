/*
 * A message is this header and then records of the layer above, each padded to 8 bytes. Ranks of
 * one job share a byte order, and creating a window checks that they share this version.
 */
#ifndef WF_LINK_WIRE_H
#define WF_LINK_WIRE_H

#include <stddef.h>
#include <stdint.h>

enum { WF_WIRE_VERSION = 4 };

enum wf_header_flag {
    WF_HEADER_ASK = 1,     /* acknowledge once everything up to `sequence` is applied */
    WF_HEADER_PING = 2,    /* answer at once */
    WF_HEADER_BUSY = 4,    /* messages are late, not lost: they queue behind RMA, or are held up */
    WF_HEADER_GOODBYE = 8, /* the sender has finalised, and will neither send nor apply more */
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

static inline size_t wf_padded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

#endif
