/*
 * A pointer for each MPICH handle, found in two loads with no lock. Handles come in a few dense
 * runs, so few pages of a table are ever touched.
 */
#ifndef WF_MPI_TABLE_H
#define WF_MPI_TABLE_H

#include <stdatomic.h>
#include <stddef.h>

#define WF_HIDDEN __attribute__((visibility("hidden")))

enum { WF_TABLE_BITS = 16, WF_TABLE_SIZE = 1 << WF_TABLE_BITS };

typedef void *_Atomic wf_slot;

struct wf_table {
    wf_slot *_Atomic rows[WF_TABLE_SIZE];
};

static inline void *wf_table_get(struct wf_table *table, int handle)
{
    unsigned key = (unsigned)handle;
    wf_slot *row = atomic_load_explicit(&table->rows[key >> WF_TABLE_BITS], memory_order_acquire);

    if (__builtin_expect(!row, 0))
        return NULL;
    return atomic_load_explicit(&row[key % WF_TABLE_SIZE], memory_order_acquire);
}

/* Null if memory is short, which it never is for a handle that has had a slot. */
wf_slot *wf_table_slot(struct wf_table *table, int handle);

#endif
