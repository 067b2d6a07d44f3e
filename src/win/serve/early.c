/*
 * Keeps the records that have overtaken this rank's post, and applies them as it posts. They leave
 * their message, since the peer's later ones must not wait: the post may depend on those.
 * sync/ahead.c is the origin's side, and has the rules.
 */
#include "win/serve/serve.h"

#include "win/state/layouts.h"

#include <string.h>

/* Room of up to this size is kept from one epoch to the next. */
enum { SMALL_ROOM = 2 << 10 };

/* The origin may give a layout's slot to another before the record is applied. */
struct entry {
    weft_type *layout;
    struct wf_short message;
};

static size_t size_of(const struct wf_record *record)
{
    return offsetof(struct entry, message) + wf_record_size(record);
}

static struct entry *first_of(struct wf_early *early)
{
    return early->applied < early->used ? (void *)(early->entries + early->applied) : NULL;
}

static void discard_first(struct wf_early *early)
{
    struct entry *entry = first_of(early);

    weft_type_free(entry->layout);
    early->applied += size_of(&entry->message.record);
}

void wf_early_drop(struct wf_peer *peer)
{
    struct wf_early *early = wf_partner_of(peer)->early;

    while (early && first_of(early))
        discard_first(early);
    free(early);
    wf_partner_of(peer)->early = NULL;
}

/* This keeps the lock throughout, so that no record joins those that it works on. */
static void apply(struct wf_peer *peer, weft_win *win)
{
    struct wf_early *early = wf_partner_of(peer)->early;
    int result = WEFT_OK;

    early->window = 0;
    for (const struct entry *entry; !result && !peer->error && (entry = first_of(early));) {
        const char *record = (const char *)&entry->message;

        early->layout = entry->layout;
        result = entry->message.record.kind == WF_RECORD_SIGNAL
                     ? wf_serve(peer, record, wf_record_size(record), &(size_t){0})
                     : wf_serve_operations(peer, win, record, wf_record_size(record), &(size_t){0},
                                           early);
        if (!result)
            discard_first(early);
    }
    if (result == WF_AGAIN)
        early->window = win->id;
    else if (result)
        wf_link_refuse(peer, result);
    if (!early->window && (peer->error || early->room > SMALL_ROOM))
        wf_early_drop(peer);
}

static int make_room(struct wf_partner *partner, size_t needed)
{
    const size_t room = (size_t)wf_max(2 * (int64_t)needed, SMALL_ROOM / 4);
    struct wf_early *early = partner->early;

    if (early && needed <= early->room)
        return WEFT_OK;
    if (!(early = realloc(early, sizeof *early + room)))
        return wf_fail_memory("operations that came ahead of a post");
    if (!partner->early)
        *early = (struct wf_early){.apply = apply};
    early->room = room;
    partner->early = early;
    return WEFT_OK;
}

int wf_early_begin(struct wf_peer *peer, weft_win *win, const struct wf_short *message)
{
    struct wf_partner *partner = wf_partner_of(peer);
    int error;

    if (message->value < 0 || message->value >= win->ranks ||
        wf_peer_of(win, (int)message->value) != peer)
        return wf_malformed("a signal that means nothing");
    if (partner->early && partner->early->window) {
        if (wf_window_find(peer->worker, partner->early->window))
            return wf_malformed("two epochs ahead of their posts");
        wf_early_drop(peer);
    }
    if (wf_awaits_complete(win, (int)message->value))
        return WEFT_OK;
    if ((error = make_room(partner, 0)))
        return error;
    partner->early->window = win->id;
    partner->early->applied = partner->early->used = 0;
    return WEFT_OK;
}

int wf_early_keep(struct wf_peer *peer, const struct wf_record *record)
{
    struct wf_partner *partner = wf_partner_of(peer);
    const size_t used = partner->early->used, needed = used + size_of(record);
    const bool has_slot = record->kind == WF_RECORD_STORE || record->kind == WF_RECORD_UPDATE;
    const weft_type *layout = has_slot ? wf_store_find(peer, record->slot) : NULL;
    struct entry *entry;
    int error;

    if (record->kind >= WF_RECORD_LOAD && record->kind <= WF_RECORD_SWAP)
        return wf_malformed("an operation with a result ahead of a post");
    /* The origin counts the data and an allowance for the headers. */
    if (needed > 2 * WF_EARLY_BYTES)
        return wf_malformed("more ahead of a post than it may");
    if ((error = make_room(partner, needed)))
        return error;
    entry = (void *)(partner->early->entries + used);
    entry->layout = layout ? weft_type_retain((weft_type *)layout) : NULL;
    memcpy(partner->early->entries + used + offsetof(struct entry, message), record,
           wf_record_size(record));
    partner->early->used = needed;
    return WEFT_OK;
}
