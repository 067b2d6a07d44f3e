#include "win/state/window.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct wf_target wf_no_target = {.rank = INT_MIN, .state = WF_DIRTY | WF_UNORDERED};

struct wf_target_table *wf_target_table_new(uint32_t buckets)
{
    struct wf_target_table *table = malloc(sizeof *table + buckets * sizeof *table->buckets);

    if (!table)
        return NULL;
    *table = (struct wf_target_table){.mask = buckets - 1};
    for (uint32_t i = 0; i < buckets; i++)
        atomic_init(&table->buckets[i], &wf_no_target);
    return table;
}

static struct wf_target *first_in(const struct wf_target_table *table, uint32_t bucket)
{
    struct wf_target *first = table->buckets[bucket];

    return first == &wf_no_target ? NULL : first;
}

void wf_target_table_free(struct wf_target_table *table)
{
    for (uint32_t i = 0; i <= table->mask; i++) {
        for (struct wf_target *next, *target = first_in(table, i); target; target = next) {
            next = target->next;
            free(target);
        }
    }
    for (struct wf_target_table *outgrown; table; table = outgrown) {
        outgrown = table->outgrown;
        free(table);
    }
}

static void insert(struct wf_target_table *table, struct wf_target *target)
{
    const uint32_t bucket = wf_bucket_of(table, target->rank);

    target->next = first_in(table, bucket);
    table->buckets[bucket] = target;
    table->count++;
}

/* If there is no memory for that, the chains just get longer. */
static void grow(weft_win *win)
{
    struct wf_target_table *old = win->targets, *table = wf_target_table_new(2 * (old->mask + 1));

    if (!table)
        return;
    table->outgrown = old;
    for (uint32_t i = 0; i <= old->mask; i++) {
        for (struct wf_target *next, *target = first_in(old, i); target; target = next) {
            next = target->next;
            insert(table, target);
        }
    }
    win->targets = table;
}

static void copy_entries(const weft_win *win, struct wf_target *target)
{
    const uint64_t address = wf_look_up(&win->directory, WF_ADDRESS, target->rank);
    struct wf_control *control = wf_control_of(win, target->rank);
    uint32_t state = win->target_state;

    target->size = (int64_t)wf_look_up(&win->directory, WF_SIZE, target->rank);
    target->unit = (int64_t)wf_look_up(&win->directory, WF_UNIT, target->rank);
    if (control) {
        target->control = control;
        target->base = wf_near_base(win, control);
        state |= WF_NEAR | (wf_is_allocated(win) || target->rank == win->rank ? WF_MAPPED : 0);
    } else {
        target->key = wf_look_up(&win->directory, WF_KEY, target->rank);
        target->base = address == WF_NO_ADDRESS ? NULL : (char *)(uintptr_t)address;
        state |= address == WF_NO_ADDRESS ? 0 : WF_KEYED;
    }
    wf_state_change(target, state, WF_KEYED);
}

struct wf_target *wf_target_add(weft_win *win, int rank)
{
    const struct wf_contact *contact = wf_contact_of(win, rank);
    struct wf_target *target;

    if (contact == win->group->stand_in)
        return NULL;
    if (!(target = malloc(sizeof *target))) {
        (void)wf_fail_memory("a window's target");
        return NULL;
    }
    *target =
        (struct wf_target){.rank = rank, .peer = wf_peer_at(wf_worker_of(win), contact->index)};
    copy_entries(win, target);
    if (win->targets->count > win->targets->mask)
        grow(win);
    insert(win->targets, target);
    atomic_store_explicit(&win->shortcuts[target->rank % WF_SHORTCUTS], target,
                          memory_order_release);
    return target;
}

struct wf_target *wf_target_after(const weft_win *win, const struct wf_target *target)
{
    const struct wf_target_table *table = win->targets;
    uint32_t bucket = target ? wf_bucket_of(table, target->rank) + 1 : 0;
    struct wf_target *next = target ? target->next : NULL;

    while (!next && bucket <= table->mask)
        next = first_in(table, bucket++);
    return next;
}

void wf_directory_add_column(struct wf_directory *directory, enum wf_column column, uint64_t least,
                             uint64_t largest, unsigned zeros)
{
    directory->least[column] = least;
    directory->shift[column] = (uint8_t)zeros;
    directory->offset[column] = directory->row;
    for (uint64_t span = (largest - least) >> zeros; span; span >>= 8)
        directory->width[column]++;
    directory->row += directory->width[column];
}

void wf_directory_encode(const struct wf_directory *directory, const uint64_t entries[WF_COLUMNS],
                         char row[WF_ROW_MAX])
{
    for (enum wf_column column = 0; column < WF_COLUMNS; column++) {
        const uint64_t word =
            htole64((entries[column] - directory->least[column]) >> directory->shift[column]);

        memcpy(row + directory->offset[column], &word, directory->width[column]);
    }
}

/* A rank that has finished the creation sooner may have made a target with its post. */
void wf_directory_set(weft_win *win, const struct wf_directory *directory)
{
    win->directory = *directory;
    WF_EACH_TARGET (target, win)
        copy_entries(win, target);
}
