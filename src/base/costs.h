/* What the planner's model knows of one kind of fabric, and its forms as text. */
#ifndef WF_BASE_COSTS_H
#define WF_BASE_COSTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WF_SHORT_MAX = 256 }; /* bytes that a post copies into its own registered scratch */

/* Times are in picoseconds, rates in bytes a microsecond, and sizes in bytes. */
struct wf_costs {
    int64_t post;         /* from one post to the next, in a stream of small ones */
    int64_t entry;        /* for each entry of a list but the first */
    int64_t round_trip;   /* of a few bytes */
    int64_t bandwidth;    /* of the wire */
    int64_t copy;         /* the rate of packing large blocks */
    int64_t block;        /* packing costs this much more for each block */
    int64_t registration; /* of a range that libfabric's cache does not hold */
    int64_t wake;         /* until a target that computes turns to a message */
    bool cpu_drives_wire; /* so that nothing overlaps the sending */

    int64_t chunk;        /* one stage of a pipelined transfer */
    int64_t batch_max;    /* a transfer up to this size shares a message with its neighbours */
    bool batch_max_given; /* by a user, so no larger contiguous transfer takes a message */

    /* Each of these overrules the model, unless it is WF_AUTO. */
    int64_t copy_max;     /* up to this size, a buffer is copied, not registered */
    int64_t iovec_block;  /* origin blocks from this size on are posted where they lie */
    int64_t remote_block; /* target blocks from this size on get a remote range each */
    int64_t cma_block;    /* within a host, blocks from this size on use cross-process copy */
};

enum wf_cost_unit { WF_COST_TIME, WF_COST_RATE, WF_COST_SIZE };

/* A quantity that a site can measure. */
struct wf_cost {
    const char *name;
    size_t offset;
    enum wf_cost_unit unit;
    int64_t least, most;
};

enum { WF_MODEL_COSTS = 8, WF_COST_TEXT = 24, WF_COSTS_TEXT = 224, WF_COSTS_VERSION = 1 };

/* The model's come first. Ends with a null name. */
extern const struct wf_cost wf_cost_table[];

static inline int64_t *wf_cost_in(const struct wf_costs *costs, const struct wf_cost *cost)
{
    return (int64_t *)(void *)((char *)costs + cost->offset);
}

/* Makes every number WF_AUTO; and copies those that are not. */
void wf_costs_clear(struct wf_costs *costs);
void wf_costs_overlay(struct wf_costs *costs, const struct wf_costs *known);

/* Takes "post = 390 ns". False comes with the cause in `fault`, and changes no cost. */
bool wf_cost_parse(const char *text, size_t length, struct wf_costs *costs, char *fault,
                   size_t room);
const char *wf_cost_format(const struct wf_cost *cost, int64_t value, char text[WF_COST_TEXT]);

/* The model's costs as one list: "post=390ns,entry=30ns". */
bool wf_costs_parse(const char *text, struct wf_costs *costs, char *fault, size_t room);
void wf_costs_format(const struct wf_costs *costs, char text[WF_COSTS_TEXT]);

#endif
