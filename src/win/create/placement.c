/*
 * Lays out and maps a host's segment: the mates' control blocks, the host's words, the rows of the
 * directory, and the mates' memory. Each mate tells the leader what it wants. The leader makes the
 * file, and passes it to each with that rank's place in it. No other host takes part.
 */
#include "win/create/meeting.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The note that a rank sends its leader. One that has failed wants nothing. */
struct request {
    int place; /* among the mates */
    struct wf_part_wanted wanted;
};

/* The note that comes back with the file. */
struct layout {
    uint64_t size, alignment;
    uint64_t offset; /* of that rank's memory */
    int64_t largest; /* of the mates' sizes */
};

_Static_assert(sizeof(struct request) <= sizeof(struct wf_passed_file){0}.note &&
                   sizeof(struct layout) <= sizeof(struct wf_passed_file){0}.note,
               "each is one note");

struct placing {
    const struct wf_meeting *meeting;
    struct request own;
    struct layout layout;
    struct wf_portion *parts; /* a leader's, unless it has failed */
    int file;
};

static unsigned bits_for(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* Of an annex's blocks, only the first line is used. */
static size_t control_stride(const weft_win *win)
{
    if (win->annex_of && !win->host.is_alone)
        return offsetof(struct wf_control, mode);
    return wf_align_up(offsetof(struct wf_control, neighbours) +
                           (size_t)win->host.ranks.count * sizeof(struct wf_neighbour),
                       2 * WF_CACHE_LINE);
}

static int64_t natural_alignment(const weft_win *win, int64_t size)
{
    return (int64_t)wf_segments_of(win)->alignment((size_t)size);
}

static size_t controls_size(const weft_win *win)
{
    return (size_t)win->group->mate_count * win->host.stride;
}

/* Rows that are never written cost nothing. A row is read in words, which may reach past it. */
static size_t head_size(const weft_win *win)
{
    return controls_size(win) + sizeof(struct wf_host_words) + wf_rows_size(win) + sizeof(uint64_t);
}

static bool is_in_segment(const struct wf_part_wanted *part)
{
    return part->flavor == WF_FLAVOR_ALLOCATE || part->flavor == WF_FLAVOR_SHARED;
}

/*
 * Gives each mate its offset. Among the parts of a shared window that lie apart, an empty one
 * has no place, and so a null base.
 */
static int lay_out(struct wf_portion *parts, const weft_win *win, struct layout *layout)
{
    const int count = win->group->mate_count;
    size_t end = head_size(win);
    int64_t alignment = getpagesize();
    bool contiguous = false;

    for (int i = 0; i < count; i++) {
        const struct wf_part_wanted *part = &parts[i].wanted;

        layout->largest = wf_max(layout->largest, part->size);
        contiguous |= part->flavor == WF_FLAVOR_SHARED && !part->noncontiguous;
        if (is_in_segment(part))
            alignment =
                wf_max(alignment, wf_max(part->alignment, natural_alignment(win, part->size)));
    }
    if (contiguous)
        end = wf_align_up(end, (size_t)alignment);
    for (int i = 0; i < count; i++) {
        const struct wf_part_wanted *part = &parts[i].wanted;
        const bool shared = part->flavor == WF_FLAVOR_SHARED;
        const int64_t least = wf_max(part->alignment, shared ? getpagesize() : 1);

        parts[i].offset = 0;
        if (!is_in_segment(part))
            continue;
        if (!contiguous)
            end = wf_align_up(end, (size_t)wf_max(least, natural_alignment(win, part->size)));
        if (part->size || contiguous || !shared)
            parts[i].offset = end;
        if (__builtin_add_overflow(end, part->size, &end) || end > PTRDIFF_MAX / 2)
            return wf_fail_memory("a window that large");
    }
    layout->size = end;
    layout->alignment = (uint64_t)alignment;
    layout->offset = parts->offset;
    return WEFT_OK;
}

static void give_request(int place, struct wf_passed_file *passed, void *context)
{
    (void)place;
    memcpy(passed->note, &((const struct placing *)context)->own, sizeof(struct request));
}

static int take_request(const struct wf_passed_file *passed, void *context)
{
    const struct placing *placing = context;
    struct request request;

    memcpy(&request, passed->note, sizeof request);
    if (request.place < 1 || request.place >= placing->meeting->group->mate_count)
        return wf_fail(WEFT_ERR_PEER, "the ranks of this host disagree on who they are");
    if (placing->parts)
        placing->parts[request.place].wanted = request.wanted;
    return WEFT_OK;
}

static void give_layout(int place, struct wf_passed_file *passed, void *context)
{
    const struct placing *placing = context;
    struct layout layout = placing->layout;

    layout.offset = placing->parts ? placing->parts[place].offset : 0;
    memcpy(passed->note, &layout, sizeof layout);
    passed->file = placing->file;
}

static int take_layout(const struct wf_passed_file *passed, void *context)
{
    struct placing *placing = context;

    memcpy(&placing->layout, passed->note, sizeof placing->layout);
    placing->file = passed->file;
    return WEFT_OK;
}

static int exchange(struct placing *placing, struct wf_exchange with, int error)
{
    with.tag = placing->meeting->id;
    with.context = placing;

    const int result = wf_exchange_files(placing->meeting, &with);
    return error ? error : result;
}

/* A leader that fails passes no file. */
static int lead(struct placing *placing, const weft_win *win, int error)
{
    const int count = placing->meeting->group->mate_count;

    if (!error && !(placing->parts = calloc((size_t)count, sizeof *placing->parts)))
        error = wf_fail_memory("a window");
    if (count > 1)
        error = exchange(placing,
                         (struct wf_exchange){.hears_from = wf_is_follower, .take = take_request},
                         error);
    if (!error) {
        placing->parts->wanted = placing->own.wanted;
        error = lay_out(placing->parts, win, &placing->layout);
    }
    if (!error && count > 1)
        error =
            wf_segments_of(win)->create(placing->layout.size, controls_size(win), &placing->file);
    if (count > 1)
        error = exchange(
            placing, (struct wf_exchange){.sends_to = wf_is_follower, .give = give_layout}, error);
    free(placing->parts);
    return error;
}

static int follow(struct placing *placing, int error)
{
    error = exchange(placing,
                     (struct wf_exchange){.sends_to = wf_is_leader,
                                          .hears_from = wf_is_leader,
                                          .give = give_request,
                                          .take = take_layout},
                     error);
    /* If the leader has failed, its error is the one that counts, since it has the lowest rank. */
    if (!error && placing->file < 0)
        return wf_fail(WEFT_ERR_SYSTEM, "shared memory did not arrive; too many files may be open");
    return error;
}

static void list_near_ranks(const struct wf_meeting *meeting, weft_win *win)
{
    const struct wf_group *group = win->group;
    struct wf_host *host = &win->host;

    host->is_alone = meeting->all_far;
    host->first = host->is_alone ? group->place : 0;
    host->ranks.at = group->mate_ranks + host->first;
    host->ranks.count = host->is_alone ? 1 : group->mate_count;
    host->stride = control_stride(win);
    host->reciprocal = (UINT64_C(1) << WF_RECIPROCAL_BITS) / host->stride + 1;
}

static void take_place(weft_win *win)
{
    struct wf_host *host = &win->host;

    host->controls = host->segment.base + (size_t)host->first * host->stride;
    host->words = (void *)(host->segment.base + controls_size(win));
    win->control = wf_mate_control(win, win->group->place);
    win->control->base = wf_is_allocated(win) ? host->part.offset : (uintptr_t)win->base;
    win->base = wf_near_base(win, win->control);
    win->updates.owner = (uint64_t)wf_place_of(win, win->control) + 1;
    win->updates.shift =
        bits_for((uint64_t)(win->flavor == WF_FLAVOR_DYNAMIC ? INT64_MAX : host->part.largest) >>
                 WF_RANGE_BITS);
}

static void describe_wish(const weft_win *win, struct wf_part_wanted *wanted)
{
    wanted->size = win->size;
    wanted->alignment = (uint32_t)win->hints.alignment;
    wanted->flavor = (uint8_t)win->flavor;
    wanted->noncontiguous = win->hints.noncontiguous;
}

int wf_place(struct wf_meeting *meeting, weft_win *win, int error)
{
    const struct wf_segment_ops *segments = meeting->context->instance->transports->segments;
    struct placing placing = {.meeting = meeting, .file = -1};
    const struct layout *layout = &placing.layout;

    memset(&placing.own, 0, sizeof placing.own); /* Padding travels too. */
    placing.own.place = meeting->group->place;
    if (!error) {
        list_near_ranks(meeting, win);
        describe_wish(win, &placing.own.wanted);
    }
    error = placing.own.place ? follow(&placing, error) : lead(&placing, win, error);
    if (!error)
        error = segments->map(placing.file, layout->size, layout->alignment, &win->host.segment);
    if (!error && wf_is_allocated(win))
        error = segments->back(&win->host.segment, placing.file, layout->offset, (size_t)win->size);
    if (!error) {
        win->host.part =
            (struct wf_portion){placing.own.wanted, layout->offset, layout->largest, 0};
        take_place(win);
    }
    if (placing.file >= 0)
        segments->close(placing.file);
    return error;
}

bool wf_fits_spare(const weft_win *win, const struct wf_spare *spare)
{
    const struct wf_part_wanted *had = &spare->part.wanted;
    struct wf_part_wanted wanted;

    describe_wish(win, &wanted);
    if (!spare->window || wanted.flavor != had->flavor)
        return false;
    if (!is_in_segment(had))
        return wanted.size >> WF_RANGE_BITS <= spare->part.largest >> WF_RANGE_BITS;
    return wanted.size == had->size && wanted.alignment == had->alignment &&
           wanted.noncontiguous == had->noncontiguous;
}

static bool is_other(const struct wf_group *group, int place)
{
    return place != group->place;
}

static int vote(const struct wf_meeting *meeting, struct wf_spare *spare, bool fits)
{
    const unsigned all = ++spare->part.reuses * (unsigned)meeting->group->mate_count;
    struct wf_wait wait = {.cheaply = true};
    int error = WEFT_OK;

    if (!fits)
        atomic_store(&spare->words->refused, true);
    atomic_fetch_add(&spare->words->votes, 1);
    wf_meeting_enter(meeting);
    while (!error && atomic_load(&spare->words->votes) != all)
        if (wf_wait_turn(&meeting->context->worker, &wait))
            error = wf_check_mates(meeting, is_other, &wait);
    wf_meeting_leave(meeting);
    return error;
}

/* No mate uses the segment now, so each can clear its own parts. The rows are written anew. */
int wf_place_in_spare(struct wf_meeting *meeting, weft_win *win, int error, struct wf_spare *spare)
{
    const int lost = vote(meeting, spare, !error && wf_fits_spare(win, spare));
    struct wf_host *host;

    if (lost || error || atomic_load(&spare->words->refused))
        return wf_place(meeting, win, lost ? lost : error);
    host = &win->host;
    list_near_ranks(meeting, win);
    host->segment = spare->segment;
    host->part = spare->part;
    spare->segment = (struct wf_segment){0};
    memset(wf_mate_control(win, win->group->place), 0, host->stride);
    if (!win->group->place)
        memset(spare->words, 0, offsetof(struct wf_host_words, votes));
    if (wf_is_allocated(win))
        memset(host->segment.base + host->part.offset, 0, (size_t)win->size);
    take_place(win);
    return WEFT_OK;
}
