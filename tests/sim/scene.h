/*
 * A seed's program is a few scenes, each on a window of its own. All ranks live in one process, so
 * a scene can keep the truth beside them, and can look into any rank's memory.
 */
#ifndef TESTS_SIM_SCENE_H
#define TESTS_SIM_SCENE_H

#include "job.h"

enum { MOST_RANKS = 12, MOST_HINTS = 2 };

/* The ranks share this. */
struct scene {
    const char *name;
    void (*play)(struct scene *scene);
    uint64_t seed; /* for choices that all ranks must make alike; the others come from draw() */
    enum flavor flavor;
    const char *hints[2 * MOST_HINTS + 1];
    bool single_elements; /* The hints promise that. */

    /* A record is `length` cells, `stride` cells apart, that all hold the same value. */
    int64_t length, stride;
    int64_t *cells[MOST_RANKS];
    void *truth;
};

/* One rank's side of it. */
struct stage {
    struct scene *scene;
    struct window window;
    weft_type *record;
    uint64_t random;
};

/* Collective. Every rank gets that many records, and the truth that many bytes, all zero. */
void stage_open(struct stage *stage, struct scene *scene, int records, size_t truth);
void stage_close(struct stage *stage);

/* The same on all ranks, if they ask in the same order. */
int64_t agree_below(struct stage *stage, int64_t bound);

/* Sometimes stays out of Weft for a while. */
void dawdle(void);

/* A buffer for a transfer of one record. The second checks and frees it. */
int64_t *record_new(const struct stage *stage, int64_t value);
void record_check(const struct stage *stage, int64_t *buffer, int64_t value);

/* The arguments that follow the window in such a transfer. */
#define RECORD(stage, buffer, rank, index)                                                         \
    buffer, (stage)->scene->length, WEFT_INT64, rank, record_at(stage, rank, index), 1,            \
        (stage)->record

int64_t record_at(const struct stage *stage, int rank, int index);
int64_t *record_cells_of(const struct stage *stage, int rank, int index);

/* By loads and stores. The first gives the record's least cell, and the second checks them all. */
int64_t record_peek(const struct stage *stage, int rank, int index);
void record_expect(const struct stage *stage, int index, int64_t value);
void record_store(const struct stage *stage, int index, int64_t value);

/* notifications.c. Waits for a counter by a request, and returns the first error. */
int await_threshold(weft_win *win, int counter, int64_t least);

void play_model(struct scene *scene);
void play_epochs(struct scene *scene);
void play_notifications(struct scene *scene);
void play_order(struct scene *scene);
void play_regions(struct scene *scene);
void play_flood(struct scene *scene);
void play_tickets(struct scene *scene);
void play_locks(struct scene *scene);
void play_succession(struct scene *scene);
void play_churn(struct scene *scene);
void play_readers_meet(struct scene *scene);
void play_newcomer(struct scene *scene);
void play_arrivals(struct scene *scene);
void play_stopped(struct scene *scene);

/* Nothing can follow any of these. */
void play_no_third_rank(struct scene *scene);
void play_death_in_line(struct scene *scene);
void play_death(struct scene *scene);
void play_lone_waiter(struct scene *scene);
void play_early_leavers(struct scene *scene);

/* seed.c. Draws a job, its faults and its scenes, and runs it. */
void run_seed(uint64_t seed);

#endif
