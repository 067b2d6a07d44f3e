#include "win/link/layouts.h"

#include <stdlib.h>
#include <string.h>

/* For each pair of ranks. One layout may exceed the budget, and then it is the only one. */
enum { SLOTS = 64, BUDGET = 4 << 20, LARGEST = 1 << 30 };

struct wf_layout_slots {
    uint64_t hashes[SLOTS], last_use[SLOTS];
    weft_type *types[SLOTS];
    const struct wf_wire *wires[SLOTS];
    uint64_t clock;
    size_t bytes;
    unsigned latest;
};

struct wf_layout_store {
    weft_type *types[SLOTS];
    size_t lengths[SLOTS], bytes;
    char *partial; /* a wire form that spans several records */
    size_t partial_length, partial_filled;
};

static bool holds(const struct wf_layout_slots *slots, unsigned slot, const struct wf_wire *wire)
{
    const struct wf_wire *held = slots->wires[slot];

    return held == wire ||
           (slots->hashes[slot] == wire->hash && held && held->length == wire->length &&
            memcmp(held->bytes, wire->bytes, wire->length) == 0);
}

static unsigned find(const struct wf_layout_slots *slots, const struct wf_wire *wire)
{
    unsigned slot = 0;

    if (holds(slots, slots->latest, wire))
        return slots->latest;
    while (slot < SLOTS && !(slots->hashes[slot] == wire->hash && holds(slots, slot, wire)))
        slot++;
    return slot;
}

/* Empty slots were last used at time 0. */
static unsigned oldest(const struct wf_layout_slots *slots, bool occupied)
{
    unsigned best = SLOTS;

    for (unsigned slot = 0; slot < SLOTS; slot++)
        if ((slots->types[slot] || !occupied) &&
            (best == SLOTS || slots->last_use[slot] < slots->last_use[best]))
            best = slot;
    return best;
}

static void vacate(struct wf_layout_slots *slots, unsigned slot)
{
    if (slots->types[slot])
        slots->bytes -= slots->wires[slot]->length;
    weft_type_free(slots->types[slot]);
    slots->types[slot] = NULL;
    slots->wires[slot] = NULL;
    slots->last_use[slot] = 0;
}

/* An empty wire form empties the slot. */
static int send_wire(struct wf_peer *peer, unsigned slot, const struct wf_wire *wire)
{
    int64_t chunk = wf_link_chunk(peer, INT64_MAX), done = 0;

    do {
        int64_t bytes = wf_min(chunk, (int64_t)wire->length - done);
        struct wf_short *part = wf_link_await_room(peer, sizeof *part + (size_t)bytes);

        if (!part)
            return wf_peer_error(peer);
        *part = (struct wf_short){{.kind = WF_RECORD_LAYOUT,
                                   .slot = (uint8_t)slot,
                                   .length = (uint32_t)bytes,
                                   .id = wire->length},
                                  done};
        if (wire->length)
            memcpy(part + 1, (const char *)wire->bytes + done, (size_t)bytes);
        done += bytes;
    } while (done < (int64_t)wire->length);
    return WEFT_OK;
}

static int install(struct wf_peer *peer, const weft_type *type, const struct wf_wire *wire,
                   unsigned *slot)
{
    struct wf_layout_slots *slots = peer->layouts_there;
    int error = WEFT_OK;

    if (wire->length > LARGEST)
        return wf_fail(WEFT_ERR_LIMIT, "the target type's description has %zu bytes, over 1 GiB",
                       wire->length);
    *slot = oldest(slots, false);
    vacate(slots, *slot);
    while (!error && slots->bytes && slots->bytes + wire->length > BUDGET) {
        unsigned victim = oldest(slots, true);

        vacate(slots, victim);
        error = send_wire(peer, victim, &(struct wf_wire){0});
    }
    if (error || (error = send_wire(peer, *slot, wire)))
        return error;
    slots->types[*slot] = weft_type_retain((weft_type *)type);
    slots->wires[*slot] = wire;
    slots->hashes[*slot] = wire->hash;
    slots->bytes += wire->length;
    return WEFT_OK;
}

int wf_layout_slot(struct wf_peer *peer, const weft_type *type, uint8_t *slot)
{
    struct wf_layout_slots *slots = peer->layouts_there;
    const struct wf_wire *wire;
    unsigned found;
    int error = wf_type_wire(type, &wire);

    if (error)
        return error;
    if (!slots && !(slots = peer->layouts_there = calloc(1, sizeof *slots)))
        return wf_fail_memory("a peer's layouts");
    found = find(slots, wire);
    if (found == SLOTS && (error = install(peer, type, wire, &found)))
        return error;
    slots->last_use[found] = ++slots->clock;
    slots->latest = found;
    *slot = (uint8_t)found;
    return WEFT_OK;
}

static int begin_layout(struct wf_layout_store *store, unsigned slot, size_t length)
{
    weft_type_free(store->types[slot]);
    store->types[slot] = NULL;
    store->bytes -= store->lengths[slot];
    store->lengths[slot] = 0;
    if (length > LARGEST || store->partial ||
        (length && store->bytes && store->bytes + length > BUDGET))
        return wf_fail(WEFT_ERR_PEER, "it sent more layouts than a target keeps");
    store->partial_length = length;
    store->partial_filled = 0;
    if (length && !(store->partial = malloc(length)))
        return wf_fail_memory("a layout");
    return WEFT_OK;
}

int wf_layout_take_part(struct wf_peer *peer, const struct wf_short *part)
{
    struct wf_layout_store *store = peer->layouts_here;
    unsigned slot = part->record.slot;
    int error;

    if (slot >= SLOTS)
        return wf_fail(WEFT_ERR_PEER, "it sent a layout for slot %u", slot);
    if (!store && !(store = peer->layouts_here = calloc(1, sizeof *store)))
        return wf_fail_memory("a peer's layouts");
    if (!part->value && ((error = begin_layout(store, slot, part->record.id)) || !part->record.id))
        return error;
    if (!store->partial || store->types[slot] || (size_t)part->value != store->partial_filled ||
        part->record.length > store->partial_length - store->partial_filled)
        return wf_fail(WEFT_ERR_PEER, "it sent a part of a layout that does not fit the rest");
    memcpy(store->partial + store->partial_filled, part + 1, part->record.length);
    store->partial_filled += part->record.length;
    if (store->partial_filled < store->partial_length)
        return WEFT_OK;
    error = wf_type_from_wire(store->partial, store->partial_length, &store->types[slot]);
    free(store->partial);
    store->partial = NULL;
    store->lengths[slot] = store->partial_length;
    store->bytes += store->partial_length;
    return error;
}

const weft_type *wf_layout_in(const struct wf_peer *peer, unsigned slot)
{
    return peer->layouts_here && slot < SLOTS ? peer->layouts_here->types[slot] : NULL;
}

void wf_layouts_drop(struct wf_peer *peer)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        if (peer->layouts_there)
            weft_type_free(peer->layouts_there->types[slot]);
        if (peer->layouts_here)
            weft_type_free(peer->layouts_here->types[slot]);
    }
    if (peer->layouts_here)
        free(peer->layouts_here->partial);
    free(peer->layouts_here);
    free(peer->layouts_there);
    peer->layouts_here = NULL;
    peer->layouts_there = NULL;
}
