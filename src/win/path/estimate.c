#include "win/path/estimate.h"

#include "base/util.h"

enum {
    USES_OF_A_BUFFER = 16, /* assumed, to share out the cost of its registration */
    CACHED_RANGES = 512,   /* half of libfabric's cache; more are registered at each use */
    BEST_OVERLAP = 8, /* stages share the memory bus, so an eighth of a hidden one still shows */
};

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static int64_t parts(int64_t whole, int64_t part)
{
    return (whole - 1) / part + 1;
}

/* Supposes that the two sides have their large blocks at the same packed positions. */
static int64_t large_bytes(const struct wf_question *q)
{
    return wf_min(q->origin.texture.large_bytes, q->target.texture.large_bytes);
}

static bool has_both_sizes(const struct wf_question *q)
{
    return large_bytes(q) > 0 && large_bytes(q) < q->bytes;
}

static int64_t posts_in_place(const struct wf_question *q)
{
    const int64_t origin = q->origin.blocks, target = q->target.blocks;
    const int64_t local = parts(origin, (int64_t)q->traits->local_entries);
    const int64_t remote = parts(target, (int64_t)q->traits->remote_entries);
    int64_t posts = wf_max(local, remote);

    /* Blocks that end at different places on the two sides cut each other. */
    if (origin % target && target % origin && posts < q->bytes / 2)
        posts = local + remote - 1;
    return wf_max(posts, parts(q->bytes, wf_post_bytes(q->bytes, q->verb == WEFT_VERB_GET,
                                                       q->traits, q->costs)));
}

static struct wf_work in_place(const struct wf_question *q)
{
    const int64_t posts = posts_in_place(q), blocks = wf_max(q->origin.blocks, q->target.blocks);
    struct wf_work work = {.posts = (double)posts,
                           .entries = (double)wf_max(blocks - posts, 0),
                           .sent = (double)q->bytes,
                           .bulk = has_both_sizes(q) ? (double)large_bytes(q) : 0,
                           .chunks = 1};

    if (parts(q->bytes, posts) <= WF_SHORT_MAX)
        work.origin.bytes = (double)q->bytes;
    else if (q->traits->registers_local && !q->origin_pinned)
        work.ranges = wf_registers_span(q->bytes, &q->origin) ? 1 : (double)q->origin.blocks;
    else if (!q->traits->registers_local && q->traits->backs_regions)
        work.ranges = (double)blocks; /* the provider itself pins each range that is posted */
    return work;
}

/* The origin packs or unpacks, and `sent` bytes travel a chunk to a post. */
static struct wf_work bounced(const struct wf_question *q, int64_t sent)
{
    const double chunks = (double)parts(sent, q->costs->chunk);

    return (struct wf_work){.posts = chunks,
                            .sent = (double)sent,
                            .chunks = chunks,
                            .origin = {(double)q->bytes, (double)q->origin.blocks}};
}

static struct wf_work bounce(const struct wf_question *q)
{
    struct wf_work work = bounced(q, q->bytes);
    const int64_t blocks = q->target.blocks;

    work.posts = larger(work.posts, (double)parts(blocks, (int64_t)q->traits->remote_entries));
    work.entries = larger((double)blocks - work.posts, 0);
    return work;
}

static struct wf_work holes(const struct wf_question *q)
{
    struct wf_work work = bounced(q, q->target.span);

    work.origin.blocks = larger(work.origin.blocks, (double)q->target.blocks);
    work.sent += 2 * (work.chunks - 1) * (double)q->target.texture.backtrack;
    return work;
}

static struct wf_work assisted(const struct wf_question *q)
{
    struct wf_work work = bounced(q, q->bytes);

    work.target = (struct wf_packing){(double)q->bytes, (double)q->target.blocks};
    work.target_cpu = true;
    return work;
}

static struct wf_work mixed(const struct wf_question *q, enum wf_way way)
{
    const int64_t runs = wf_max(q->origin.texture.large_blocks, q->target.texture.large_blocks);
    struct wf_question coarse = *q, fine = *q;
    struct wf_work work, rest;

    coarse.bytes = large_bytes(q);
    coarse.origin.blocks = coarse.target.blocks = runs;
    fine.bytes -= coarse.bytes;
    fine.origin.blocks = wf_max(q->origin.blocks - runs, runs);
    fine.target.blocks = wf_max(q->target.blocks - runs, runs);
    fine.target.span = wf_max(q->target.span - coarse.bytes, fine.bytes);
    work = in_place(&coarse);
    rest = way == WF_WAY_MIXED_BOUNCE  ? bounce(&fine)
           : way == WF_WAY_MIXED_HOLES ? holes(&fine)
                                       : assisted(&fine);

    /* Each large block, and each stretch of small ones, is posted by itself. */
    rest.posts = larger(work.posts, (double)runs) + larger(rest.posts, (double)runs);
    rest.ranges = work.ranges ? (double)runs : 0;
    rest.sent += rest.bulk = work.sent;
    rest.chunks += (double)runs;
    /* Finding the large blocks is a pass over all. */
    rest.origin.blocks += 8 * ((double)q->origin.blocks + (double)q->target.blocks);
    return rest;
}

/*
 * A program may protect or unmap pages that its datatype skips. That does not stop a NIC which has
 * pinned them, and a hole that is narrower than a page shares its pages with data.
 */
static bool holes_are_readable(const struct wf_question *q)
{
    enum { SMALLEST_PAGE = 4096 };

    return q->target.texture.widest_hole < SMALLEST_PAGE ||
           (q->traits->backs_regions && q->traits->nic_rma);
}

bool wf_way_applies(const struct wf_question *q, enum wf_way way)
{
    if (q->verb == WEFT_VERB_ACCUMULATE || !q->keyed)
        return way == WF_WAY_ASSISTED;
    if (q->no_target_cpu && (way == WF_WAY_ASSISTED || way == WF_WAY_MIXED_ASSISTED))
        return false;
    if (way >= WF_WAY_MIXED_BOUNCE && !has_both_sizes(q))
        return false;
    /* A target answers a get as a whole. */
    if (way == WF_WAY_MIXED_ASSISTED)
        return q->verb == WEFT_VERB_PUT && !q->notifies;
    /* A layout that jumps far back has no part that lies within a chunk. */
    return (way != WF_WAY_HOLES && way != WF_WAY_MIXED_HOLES) ||
           (q->verb == WEFT_VERB_GET && holes_are_readable(q) && q->target.blocks > 1 &&
            (q->target.span <= q->costs->chunk ||
             q->target.texture.backtrack <= q->costs->chunk / 8));
}

struct wf_work wf_way_work(const struct wf_question *q, enum wf_way way)
{
    struct wf_work work = way == WF_WAY_IN_PLACE   ? in_place(q)
                          : way == WF_WAY_BOUNCE   ? bounce(q)
                          : way == WF_WAY_HOLES    ? holes(q)
                          : way == WF_WAY_ASSISTED ? assisted(q)
                                                   : mixed(q, way);

    /* The read that flushes writes follows right behind them, so it adds no round trip. */
    work.round_trips = 1;
    if (way != WF_WAY_ASSISTED)
        work.round_trips += q->behind_messages + q->checks_region;
    work.target_cpu |= work.round_trips > 1 || !q->traits->nic_rma;
    work.round_trips += way != WF_WAY_ASSISTED && q->before_signal;
    /* The signal needs the target's CPU in any case, and can share its message with that much. */
    work.target_cpu |= q->before_signal && q->verb == WEFT_VERB_PUT && q->bytes <= q->costs->chunk;
    return work;
}

static double nanoseconds(double count, int64_t picoseconds)
{
    return count * (double)picoseconds / 1000;
}

static double at_rate(double bytes, int64_t rate)
{
    return bytes * 1000 / (double)rate;
}

static double packing_time(const struct wf_packing *packing, const struct wf_costs *costs)
{
    return at_rate(packing->bytes, costs->copy) + nanoseconds(packing->blocks, costs->block);
}

/* The slowest of three stages hides the others, but for their share of one piece. */
static double pipeline(double a, double b, double c, double pieces)
{
    const double slowest = larger(a, larger(b, c));

    return slowest + (a + b + c - slowest) / pieces;
}

double wf_work_time(const struct wf_work *work, const struct wf_costs *costs)
{
    const double posting =
        nanoseconds(work->posts, costs->post) + nanoseconds(work->entries, costs->entry);
    const double wire = at_rate(work->sent - work->bulk, costs->bandwidth);
    const double origin = packing_time(&work->origin, costs);
    const double target = packing_time(&work->target, costs);
    const double registering = nanoseconds(work->ranges, costs->registration) /
                               (work->ranges <= CACHED_RANGES ? USES_OF_A_BUFFER : 1);
    const double chunks = work->chunks < BEST_OVERLAP ? work->chunks : BEST_OVERLAP;
    const double moving =
        costs->cpu_drives_wire
            ? pipeline(origin + posting + wire, 0, target, chunks)
            : pipeline(origin, pipeline(posting, wire, 0, work->posts), target, chunks);

    return registering + moving + at_rate(work->bulk, costs->bandwidth) +
           nanoseconds(work->round_trips, costs->round_trip) +
           nanoseconds(work->target_cpu, costs->wake);
}

double wf_work_stolen(const struct wf_work *work, const struct wf_question *q)
{
    return q->traits->nic_rma ? packing_time(&work->target, q->costs) : 0;
}

enum wf_way wf_way_of(const struct wf_plan *plan)
{
    if (plan->path == WF_PATH_ASSISTED)
        return plan->mixed ? WF_WAY_MIXED_ASSISTED : WF_WAY_ASSISTED;
    if (plan->path != WF_PATH_BOUNCE)
        return WF_WAY_IN_PLACE;
    if (plan->reads_holes)
        return plan->mixed ? WF_WAY_MIXED_HOLES : WF_WAY_HOLES;
    return plan->mixed ? WF_WAY_MIXED_BOUNCE : WF_WAY_BOUNCE;
}

const char *wf_way_name(const struct wf_question *q, enum wf_way way)
{
    static const char *const names[] = {"iovec",        "bounce",      "holes",         "assisted",
                                        "iovec+bounce", "iovec+holes", "iovec+assisted"};

    return way == WF_WAY_IN_PLACE && q->origin.blocks == 1 && q->target.blocks == 1 ? "direct"
                                                                                    : names[way];
}
