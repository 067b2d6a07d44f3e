/* Checks the data that a trial moves. */
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "measure/trial.h"

/*
 * Collective. Takes one step on fresh data, then compares every byte of the buffers and the window,
 * holes included, with what it must hold. Rank 0 prints the first difference after `what`.
 */
bool check_step(struct trial *trial, const char *what);

#endif
