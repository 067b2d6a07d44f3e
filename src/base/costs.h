/* The crossovers between paths on one kind of fabric, in bytes. Settings override each. */
#ifndef WF_BASE_COSTS_H
#define WF_BASE_COSTS_H

#include <stdint.h>

enum { WF_SHORT_MAX = 256 }; /* bytes that a post copies into its own registered scratch */

struct wf_costs {
    int64_t chunk;        /* one stage of a pipelined transfer */
    int64_t batch_max;    /* a transfer up to this size shares a message with its neighbours */
    int64_t copy_max;     /* up to this size, copying a buffer beats registering it */
    int64_t iovec_block;  /* origin blocks from this size on are posted where they lie */
    int64_t remote_block; /* target blocks from this size on are worth a remote range each */
};

#endif
