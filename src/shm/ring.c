#include "shm/ring.h"

#define FOR_NOW UINT64_MAX

_Static_assert(sizeof(struct wf_cell) == 256, "a cell is whole cache lines");

static bool is_void(struct wf_ring *ring, uint64_t position)
{
    return position < atomic_load_explicit(&ring->detours[position % WF_CELLS].until,
                                           memory_order_acquire) &&
           position != atomic_load(&ring->detours[position % WF_CELLS].position);
}

struct wf_cell *wf_ring_claim(struct wf_ring *ring, uint64_t *known_head, uint64_t *position)
{
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);

    do {
        if (tail - *known_head >= WF_CELLS) {
            /* Acquire: the reader has finished with the cells before its head. */
            *known_head = atomic_load_explicit(&ring->head, memory_order_acquire);
            tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
            if (tail - *known_head >= WF_CELLS)
                return NULL;
        }
    } while (!atomic_compare_exchange_weak_explicit(&ring->tail, &tail, tail + 1,
                                                    memory_order_relaxed, memory_order_relaxed) ||
             (WF_UNLIKELY(is_void(ring, tail)) && ++tail));
    *position = tail;
    return &ring->cells[tail % WF_CELLS];
}

static bool is_published(struct wf_ring *ring, uint64_t position)
{
    return atomic_load(&ring->cells[position % WF_CELLS].stamp) == (uint32_t)(position + 1);
}

/* A cell that was set aside and has been published since; WF_CELLS if there is none. */
static size_t find_late(struct wf_ring *ring)
{
    size_t cell = ring->set_aside ? 0 : WF_CELLS;

    while (cell < WF_CELLS && !(ring->detours[cell].until == FOR_NOW &&
                                is_published(ring, ring->detours[cell].position)))
        cell++;
    return cell;
}

/* Whether the reader may leave the cell at its head behind, which is not published. */
static bool go_past(struct wf_ring *ring, uint64_t head)
{
    const uint64_t claimed = atomic_load(&ring->tail) - head;

    if (claimed && is_void(ring, head))
        return true;
    if (claimed < 2)
        return false;
    atomic_store(&ring->detours[head % WF_CELLS].position, head);
    atomic_store(&ring->detours[head % WF_CELLS].until, FOR_NOW);
    ring->set_aside++;
    return true;
}

int wf_ring_read(struct wf_ring *ring, bool thorough,
                 void (*take)(const struct wf_cell *cell, void *context), void *context)
{
    /* A few at a time, so that replies leave while a flood comes in. */
    enum { AT_ONCE = 4 };
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    size_t late;
    int count = 0;

    if (thorough && (late = find_late(ring)) < WF_CELLS) {
        take(&ring->cells[late], context);
        /* Positions up to a lap ahead may be claimed already, by writers that took them for void.
         */
        atomic_store(&ring->detours[late].until, head + WF_CELLS);
        ring->set_aside--;
        count++;
    }
    for (; count < AT_ONCE; count++) {
        /* So that a request's second line comes with its first, and not after it. */
        __builtin_prefetch((const char *)&ring->cells[head % WF_CELLS] + WF_CACHE_LINE);
        if (is_published(ring, head))
            take(&ring->cells[head % WF_CELLS], context);
        else if (!(thorough || is_void(ring, head)) || !go_past(ring, head))
            break;
        atomic_store_explicit(&ring->head, ++head, memory_order_release);
    }
    return count;
}

bool wf_ring_has_news(struct wf_ring *ring)
{
    const uint64_t head = atomic_load(&ring->head);

    return is_published(ring, head) || atomic_load(&ring->tail) - head > 1 ||
           find_late(ring) < WF_CELLS;
}
