/* A job of forked ranks. Its collectives use shared memory, so no fault in Weft can reach them. */
#ifndef STRICT_JOB_H
#define STRICT_JOB_H

#include <stddef.h>

enum { JOB_RANKS = 2 };

/* The first three are a rank's exit status. */
enum job_end { JOB_RIGHT, JOB_WRONG, JOB_ERROR_REPORTED = 3, JOB_CRASHED, JOB_HUNG };

extern int job_rank;

/*
 * Runs `body` on each rank, with stderr going to `log`. As under an MPI launcher, the first rank
 * that does not end with JOB_RIGHT ends the others.
 */
enum job_end job_run(void (*body)(void), int log);

_Noreturn void job_exit(enum job_end end, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int job_allgather(const void *mine, void *all, size_t bytes, void *context);
void job_barrier(void);

#endif
