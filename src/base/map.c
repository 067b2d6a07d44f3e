#include "base/map.h"

#include "base/error.h"

#include <stdlib.h>

static int grow(struct wf_map *map)
{
    struct wf_map larger = {.room = map->room ? 2 * map->room : 16, .count = map->count};

    larger.entries = calloc(larger.room, sizeof *larger.entries);
    if (!larger.entries)
        return wf_fail_memory("a table");
    for (size_t i = 0; i < map->room; i++)
        if (map->entries[i].id)
            larger.entries[wf_map_slot(&larger, map->entries[i].id)] = map->entries[i];
    free(map->entries);
    *map = larger;
    return WEFT_OK;
}

int wf_map_add(struct wf_map *map, uint64_t id, void *value)
{
    int error = 4 * (map->count + 1) > 3 * map->room ? grow(map) : WEFT_OK;

    if (error)
        return error;
    map->entries[wf_map_slot(map, id)] = (struct wf_map_entry){id, value};
    map->count++;
    return WEFT_OK;
}

void wf_map_remove(struct wf_map *map, uint64_t id)
{
    size_t slot;

    if (!wf_map_find(map, id))
        return;
    slot = wf_map_slot(map, id);
    map->entries[slot] = (struct wf_map_entry){0};
    map->count--;
    /* Later entries of the run may have probed past this slot. */
    while (slot = (slot + 1) & (map->room - 1), map->entries[slot].id) {
        struct wf_map_entry moved = map->entries[slot];

        map->entries[slot] = (struct wf_map_entry){0};
        map->entries[wf_map_slot(map, moved.id)] = moved;
    }
}

void wf_map_clear(struct wf_map *map)
{
    free(map->entries);
    *map = (struct wf_map){0};
}
