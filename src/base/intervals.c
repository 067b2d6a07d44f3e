#include "base/intervals.h"

#include <stddef.h>

enum { BEFORE, AFTER, OVERLAPS };

static int side_of(const struct wf_interval *key, const struct wf_interval *node)
{
    if (key->space != node->space)
        return key->space < node->space ? BEFORE : AFTER;
    return key->high <= node->low ? BEFORE : node->high <= key->low ? AFTER : OVERLAPS;
}

/* Top-down. The new root overlaps `key`, or else is next to where that would be. */
static struct wf_interval *splay(struct wf_interval *node, const struct wf_interval *key)
{
    struct wf_interval *passed[2], **ends[2] = {&passed[BEFORE], &passed[AFTER]};

    for (int side; (side = side_of(key, node)) != OVERLAPS && node->sides[side];) {
        struct wf_interval *child = node->sides[side];

        if (child->sides[side] && side_of(key, child) == side) {
            node->sides[side] = child->sides[!side];
            child->sides[!side] = node;
            node = child;
        }
        *ends[!side] = node;
        ends[!side] = &node->sides[side];
        node = node->sides[side];
    }
    for (int side = BEFORE; side <= AFTER; side++) {
        *ends[side] = node->sides[side];
        node->sides[side] = passed[side];
    }
    return node;
}

struct wf_interval *wf_intervals_find(struct wf_interval **root, int space, uintptr_t low,
                                      uintptr_t high)
{
    const struct wf_interval key = {.space = space, .low = low, .high = high};

    if (!*root)
        return NULL;
    *root = splay(*root, &key);
    return side_of(&key, *root) == OVERLAPS ? *root : NULL;
}

void wf_intervals_add(struct wf_interval **root, struct wf_interval *interval)
{
    interval->sides[BEFORE] = interval->sides[AFTER] = NULL;
    if (*root) {
        struct wf_interval *next = splay(*root, interval);
        const int side = side_of(interval, next) == AFTER;

        interval->sides[side] = next->sides[side];
        interval->sides[!side] = next;
        next->sides[side] = NULL;
    }
    *root = interval;
}

void wf_intervals_remove(struct wf_interval **root, struct wf_interval *interval)
{
    splay(*root, interval);
    *root = interval->sides[AFTER];
    if (interval->sides[BEFORE]) {
        *root = splay(interval->sides[BEFORE], interval);
        (*root)->sides[AFTER] = interval->sides[AFTER];
    }
}
