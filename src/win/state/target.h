/*
 * A window's targets, in two parts. What never changes is in the directory, which the ranks of a
 * host share, and which has only the bytes in which ranks differ. What changes is in a
 * wf_target, which exists only for the ranks that this one has used, and has a copy of their
 * entries.
 */
#ifndef WF_WIN_STATE_TARGET_H
#define WF_WIN_STATE_TARGET_H

#include "win/state/group.h"

#include <endian.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <weft/window.h>

enum wf_column {
    WF_SIZE,
    WF_UNIT,
    WF_ADDRESS, /* as the fabric addresses its memory; for a dynamic window, its control block */
    WF_KEY,
    WF_COLUMNS
};

/* The address of memory that is not registered. */
#define WF_NO_ADDRESS UINT64_MAX

enum { WF_ROW_MAX = WF_COLUMNS * sizeof(uint64_t) };

/* An entry is its column's least, plus a number of `width` bytes in the rank's row, shifted. */
struct wf_directory {
    uint64_t least[WF_COLUMNS];
    uint8_t width[WF_COLUMNS], offset[WF_COLUMNS], shift[WF_COLUMNS];
    uint8_t row;
    char *rows; /* by position */
    const struct wf_member *members;
};

static inline char *wf_row_of(const struct wf_directory *directory, int rank)
{
    return directory->rows + (size_t)directory->members[rank].position * directory->row;
}

static inline uint64_t wf_look_up(const struct wf_directory *directory, enum wf_column column,
                                  int rank)
{
    uint64_t word;

    if (!directory->width[column])
        return directory->least[column];
    memcpy(&word, wf_row_of(directory, rank) + directory->offset[column], sizeof word);
    word = le64toh(word) & UINT64_MAX >> (64 - 8 * directory->width[column]);
    return directory->least[column] + (word << directory->shift[column]);
}

enum wf_state {
    WF_NEAR = 1 << 0,   /* Its control block is mapped here. */
    WF_MAPPED = 1 << 1, /* So is its memory. */
    WF_KEYED = 1 << 2,  /* It is far, and RMA reaches it. */

    WF_OPEN = 1 << 3,    /* Operations may go ahead. */
    WF_AWAITED = 1 << 4, /* They may after its post, or after the lock that a thread waits for. */
    WF_LOCKED = 1 << 6,  /* It is in a passive epoch. */
    WF_EXCLUSIVE = 1 << 7,
    WF_HELD = 1 << 8, /* Its lock was really taken, and must be released. */

    WF_DIRTY = 1 << 9,   /* A flush has work to do. */
    WF_LISTED = 1 << 10, /* It is in the window's list of those that may be dirty. */

    /* Each of these keeps some operations off the fast paths. */
    WF_UNORDERED = 1 << 11,      /* They could overtake something that they must follow. */
    WF_MAY_BE_GPU = 1 << 12,     /* Their buffers must be looked at first. */
    WF_SCHEME_UPDATES = 1 << 13, /* Updates are not simply the work of the nearest CPU. */

    /* A count of its posts: those taken if it is near, and else those yet to take. It wraps. */
    WF_ONE_POST = 1 << 14,
    WF_POST_COUNT = 3 << 14,
};

/* Only `state` changes, under the worker's lock. A target lives as long as its window. */
struct wf_target {
    int rank;
    _Atomic uint32_t state;
    char *base; /* here if mapped, else in its process if near, else as the fabric addresses it */
    int64_t size, unit;
    union {
        uint64_t key;
        struct wf_control *control; /* if near */
    };
    struct wf_peer *peer;
    struct wf_target *_Atomic next; /* in its bucket */
    struct wf_target *next_listed;
};

/*
 * A hash table with chains, which the fast paths read without the lock. A reader that races with
 * its growth may miss a target, and then looks again with the lock.
 */
struct wf_target_table {
    uint32_t mask, count;
    struct wf_target_table *outgrown; /* is kept, since a reader may still be in it */
    struct wf_target *_Atomic buckets[];
};

/* Stands in every empty bucket and shortcut, which saves the fast paths a test. None of them
 * accepts it. */
extern struct wf_target wf_no_target;

/* Ranks are often a power of two apart, so their low bits alone would not do. */
WF_INLINE uint32_t wf_bucket_of(const struct wf_target_table *table, int rank)
{
    return (uint32_t)rank * UINT32_C(0x9e3779b1) >> 12 & table->mask;
}

static inline uint32_t wf_state(const struct wf_target *target)
{
    return atomic_load_explicit(&target->state, memory_order_acquire);
}

static inline void wf_state_change(struct wf_target *target, uint32_t set, uint32_t clear)
{
    atomic_store_explicit(&target->state, (wf_state(target) & ~clear) | set, memory_order_release);
}

/* Null if memory is out. */
struct wf_target_table *wf_target_table_new(uint32_t buckets);
void wf_target_table_free(struct wf_target_table *table);

/* The rest is with the lock. This is the slow half of wf_target_of(). */
struct wf_target *wf_target_add(weft_win *win, int rank);

/* The first target for null, and null after the last. If any is added meanwhile, some may be
 * missed. */
struct wf_target *wf_target_after(const weft_win *win, const struct wf_target *target);

#define WF_EACH_TARGET(target, win)                                                                \
    for (struct wf_target * (target) = NULL; ((target) = wf_target_after(win, target));)

/* These two need no lock. All entries of the column end with that many `zeros`, in binary. */
void wf_directory_add_column(struct wf_directory *directory, enum wf_column column, uint64_t least,
                             uint64_t largest, unsigned zeros);
void wf_directory_encode(const struct wf_directory *directory, const uint64_t entries[WF_COLUMNS],
                         char row[WF_ROW_MAX]);

/* Once its rows are written. */
void wf_directory_set(weft_win *win, const struct wf_directory *directory);

#endif
