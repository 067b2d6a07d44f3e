#include "table.h"

#include <stdlib.h>

wf_slot *wf_table_slot(struct wf_table *table, int handle)
{
    unsigned key = (unsigned)handle;
    wf_slot *_Atomic *place = &table->rows[key >> WF_TABLE_BITS];
    wf_slot *row = *place;

    if (!row) {
        wf_slot *fresh = calloc(WF_TABLE_SIZE, sizeof *fresh);

        if (!fresh)
            return NULL;
        if (atomic_compare_exchange_strong(place, &row, fresh))
            row = fresh;
        else
            free((void *)fresh);
    }
    return &row[key % WF_TABLE_SIZE];
}
