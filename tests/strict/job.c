#include "job.h"

#include "base/util.h"

#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOB_SECONDS = 20, MOST_GATHERED = 1 << 16 };

int job_rank;

static struct board {
    atomic_long arrivals;
    size_t sizes[JOB_RANKS];
    char slots[JOB_RANKS][MOST_GATHERED];
} * board;

void job_exit(enum job_end end, const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "rank %d: %s\n", job_rank, text);
    _exit(end);
}

void job_barrier(void)
{
    long all = (atomic_fetch_add(&board->arrivals, 1) / JOB_RANKS + 1) * JOB_RANKS;

    while (atomic_load(&board->arrivals) < all)
        usleep(20);
}

int job_allgather(const void *mine, void *all, size_t bytes, void *context)
{
    (void)context;
    if (bytes > MOST_GATHERED)
        job_exit(JOB_WRONG, "an allgather of %zu bytes is too large for this test", bytes);
    memcpy(board->slots[job_rank], mine, bytes);
    board->sizes[job_rank] = bytes;
    job_barrier();
    for (int rank = 0; rank < JOB_RANKS; rank++) {
        if (board->sizes[rank] != bytes)
            job_exit(JOB_WRONG, "the ranks are in different collectives");
        memcpy((char *)all + rank * bytes, board->slots[rank], bytes);
    }
    job_barrier();
    return 0;
}

static enum job_end end_of(int status)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;

    return code == JOB_RIGHT || code == JOB_WRONG || code == JOB_ERROR_REPORTED ? code
                                                                                : JOB_CRASHED;
}

static enum job_end supervise(pid_t *ranks)
{
    const char *slowdown = getenv("TEST_SLOWDOWN");
    int64_t limit = JOB_SECONDS * WF_SECOND * (slowdown ? strtol(slowdown, NULL, 10) : 1);
    int64_t start = wf_now();
    int status;

    for (int running = JOB_RANKS; running > 0; usleep(1000)) {
        for (int rank = 0; rank < JOB_RANKS; rank++) {
            if (!ranks[rank] || waitpid(ranks[rank], &status, WNOHANG) <= 0)
                continue;
            ranks[rank] = 0;
            running--;
            if (status != 0)
                return end_of(status);
        }
        if (running && wf_now() - start > limit)
            return JOB_HUNG;
    }
    return JOB_RIGHT;
}

enum job_end job_run(void (*body)(void), int log)
{
    pid_t ranks[JOB_RANKS];

    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        job_exit(JOB_WRONG, "cannot map the job's board");
    fflush(stdout);
    for (job_rank = 0; job_rank < JOB_RANKS; job_rank++) {
        ranks[job_rank] = fork();
        if (ranks[job_rank] < 0)
            job_exit(JOB_WRONG, "cannot fork");
        if (ranks[job_rank] == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            dup2(log, STDERR_FILENO);
            body();
            exit(JOB_RIGHT); /* not _exit, so that a leak checker runs */
        }
    }

    enum job_end end = supervise(ranks);
    for (int rank = 0; rank < JOB_RANKS; rank++) {
        if (ranks[rank]) {
            kill(ranks[rank], SIGKILL);
            waitpid(ranks[rank], NULL, 0);
        }
    }
    munmap(board, sizeof *board);
    return end;
}
