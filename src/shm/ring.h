/*
 * A ring in shared memory with many writers and one reader. A writer claims a cell and then
 * publishes it. If it is slow in between, the reader goes on without that cell, and writers pass it
 * over on later laps, until it is published after all. So cells are not always read in order.
 */
#ifndef WF_SHM_RING_H
#define WF_SHM_RING_H

#include "base/spin.h"
#include "base/util.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { WF_CELLS = 256, WF_CELL_BYTES = 248 };

struct wf_cell {
    /* The position in the ring, plus 1, of the message that was last published here. */
    alignas(WF_CACHE_LINE) _Atomic uint32_t stamp;
    uint16_t length, buffer;
    union {
        uint64_t sender; /* of a buffer */
        char bytes[WF_CELL_BYTES];
    };
};

/* Starts all zero. */
struct wf_ring {
    alignas(WF_CACHE_LINE) _Atomic uint64_t tail; /* the next position for writers to claim */
    alignas(WF_CACHE_LINE) _Atomic uint64_t head; /* the next for the reader */
    unsigned set_aside;                           /* how many cells are, now */

    /* For each cell: its positions before `until` are void, but for the one that was set aside. */
    alignas(WF_CACHE_LINE) struct {
        _Atomic uint64_t position, until;
    } detours[WF_CELLS];
    struct wf_cell cells[WF_CELLS];
};

/* Null if the ring is full. *known_head spares the writer a look at the reader's cache line. */
struct wf_cell *wf_ring_claim(struct wf_ring *ring, uint64_t *known_head, uint64_t *position);

/*
 * With the fence, either the writer sees the reader asleep or is seen by it. An exchange would
 * first wait for the cell's other stores, and the reader could take the line back in between.
 */
static inline void wf_ring_publish(struct wf_cell *cell, uint64_t position)
{
    atomic_store_explicit(&cell->stamp, (uint32_t)(position + 1), memory_order_release);
    wf_full_fence();
}

/*
 * Hands `take` a few published cells, and returns how many. Only if `thorough` does it look past a
 * cell that is claimed, which takes the cache line that writers claim on.
 */
int wf_ring_read(struct wf_ring *ring, bool thorough,
                 void (*take)(const struct wf_cell *cell, void *context), void *context);

/* Whether a thorough read has anything to do. */
bool wf_ring_has_news(struct wf_ring *ring);

#endif
