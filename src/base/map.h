/* A hash table from random, nonzero 64-bit ids to pointers. All zero is an empty map. */
#ifndef WF_BASE_MAP_H
#define WF_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct wf_map_entry {
    uint64_t id;
    void *value;
};

struct wf_map {
    struct wf_map_entry *entries;
    size_t room, count;
};

/* The slot that holds `id`, or the empty one where it would go. */
static inline size_t wf_map_slot(const struct wf_map *map, uint64_t id)
{
    size_t slot = id & (map->room - 1);

    while (map->entries[slot].id && map->entries[slot].id != id)
        slot = (slot + 1) & (map->room - 1);
    return slot;
}

static inline void *wf_map_find(const struct wf_map *map, uint64_t id)
{
    return map->room ? map->entries[wf_map_slot(map, id)].value : NULL;
}

/* `id` is not in the map yet. */
int wf_map_add(struct wf_map *map, uint64_t id, void *value);
void wf_map_remove(struct wf_map *map, uint64_t id);
void wf_map_clear(struct wf_map *map);

#endif
