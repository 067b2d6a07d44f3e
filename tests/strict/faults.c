/*
 * faults none | KIND RANK [STEP]: runs the workload once for each STEPth allocation, registration
 * or operation of RANK, with that one failing. The kind "registrations" fails all later ones too.
 * Each run must end with the right data or a reported error.
 */
#include "job.h"
#include "workload.h"

#include <errno.h>
#include <rdma/fabric.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *kind;
static long victim, turn, failing_allocation;

static bool allocation_fails(void)
{
    static atomic_long calls;

    if (!failing_allocation || atomic_fetch_add(&calls, 1) + 1 != failing_allocation)
        return false;
    fprintf(stderr, "injected a failure of allocation %ld\n", failing_allocation);
    errno = ENOMEM;
    return true;
}

/* The linker sends Weft's own calls here, and no other library's. */
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return allocation_fails() ? (failure) : __real_##name arguments;                           \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size),
     ENOMEM)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset), MAP_FAILED)

static void rank_body(void)
{
    char number[32];

    snprintf(number, sizeof number, "%d", job_rank);
    setenv("PMI_RANK", number, 1);
    snprintf(number, sizeof number, "%ld%s", turn, strcmp(kind, "registrations") == 0 ? "+" : "");
    if (job_rank == victim && strcmp(kind, "allocation") == 0)
        failing_allocation = turn;
    else if (job_rank == victim)
        setenv(*kind == 'r' ? "STRICT_FAIL_REGISTRATION" : "STRICT_FAIL_OPERATION", number, 1);
    workload();
}

static enum job_end run_turn(bool *struck)
{
    static const char *const ends[] = {[JOB_WRONG] = "went wrong",
                                       [JOB_ERROR_REPORTED] = "failed with no fault",
                                       [JOB_CRASHED] = "crashed",
                                       [JOB_HUNG] = "hung"};
    static char output[1 << 16];
    FILE *log = tmpfile();

    if (!log)
        job_exit(JOB_WRONG, "cannot make a temporary file");
    enum job_end end = job_run(rank_body, fileno(log));
    ssize_t length = pread(fileno(log), output, sizeof output - 1, 0);
    output[length > 0 ? length : 0] = '\0';
    fclose(log);
    *struck = strstr(output, "injected a failure");
    if (strstr(output, "BREACH") || (end == JOB_ERROR_REPORTED && !*struck) ||
        (end != JOB_RIGHT && end != JOB_ERROR_REPORTED)) {
        printf("FAILED: with %s %ld of rank %ld the job %s\n%s", kind, turn, victim, ends[end],
               output);
        return JOB_WRONG;
    }
    if (end == JOB_ERROR_REPORTED)
        fputs(output, stdout);
    return end;
}

static int sweep(long step)
{
    const char *first = getenv("STRICT_FIRST_TURN");
    int ends[JOB_ERROR_REPORTED + 1] = {0}, faults = 0;
    bool struck = true;

    for (turn = first ? strtol(first, NULL, 10) : 1; struck; turn += step) {
        enum job_end end = run_turn(&struck);

        ends[end] += struck || end != JOB_RIGHT;
        faults += struck;
    }
    printf("%s of rank %ld: %d faults, %d overcome, %d reported, %d failures of the test\n", kind,
           victim, faults, ends[JOB_RIGHT], ends[JOB_ERROR_REPORTED], ends[JOB_WRONG]);
    return ends[JOB_WRONG] || !faults;
}

int main(int argc, char **argv)
{
    struct fi_param *parameters;
    int count;
    bool struck;

    /* Starts libfabric, which is slow, once for all jobs. */
    if (fi_getparams(&parameters, &count) == 0)
        fi_freeparams(parameters);
    setenv("WEFT_JOB_KEY", "faults", 1);
    kind = argc > 1 ? argv[1] : "";
    victim = argc > 2 ? strtol(argv[2], NULL, 10) : -1;
    if (strcmp(kind, "none") == 0 && argc == 2)
        return run_turn(&struck) != JOB_RIGHT;

    long step = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    if (victim >= 0 && step > 0 &&
        (strcmp(kind, "allocation") == 0 || strcmp(kind, "operation") == 0 ||
         strcmp(kind, "registration") == 0 || strcmp(kind, "registrations") == 0))
        return sweep(step);
    fputs("usage: faults none | allocation|operation|registration|registrations RANK [STEP]\n",
          stderr);
    return 2;
}
