/* What is timed: a trial's transfers with their synchronisation. */
#ifndef BENCH_STEP_H
#define BENCH_STEP_H

#include "measure/trial.h"

/* The layout whose two types the fresh-types test builds anew for each operation. */
#define FRESH_SHAPE "patch"

/* Collective. They open and close the epoch that lasts over many steps, where there is one. */
void steps_begin(struct trial *trial);
void steps_end(struct trial *trial);

/* Under active-target synchronisation every rank must take the same number. */
void steps_take(struct trial *trial, int64_t count);

#ifdef BENCH_ON_MPI
/* One step of puts to a layout with holes, as MPI's sends of data that was packed by hand. */
void step_by_sends(const struct trial *trial);
#endif

#endif
