/*
 * Copying into memory that another core reads next. Ordinary stores must first take each line from
 * that core, and streaming stores go through main memory. Either can be several times as fast as
 * the other, depending on the CPU and on where the two processes run just now. So each copy is
 * timed, and the slower way is tried again now and then.
 */
#ifndef WF_SHM_HANDOVER_H
#define WF_SHM_HANDOVER_H

#include <stddef.h>
#include <stdint.h>

enum { WF_HANDOVER_CLASSES = 3 };

/* For one reader. Starts all zero. */
struct wf_handover {
    struct wf_handover_costs {
        uint32_t ns_per_kib[2]; /* by ordinary stores, and by streaming ones */
        uint32_t spent;         /* the sum of the better one's, since the other was tried */
    } by_length[WF_HANDOVER_CLASSES];
};

/* Both sides start on a cache line, and have room to the end of their last one. */
void wf_hand_over(struct wf_handover *handover, char *to, const char *from, size_t length);

#endif
