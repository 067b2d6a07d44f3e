/*
 * The ranks of a report only supervise. Each step runs in their child processes, so that it can
 * crash or be killed without ending the job. The supervisors talk through the launcher alone,
 * which still works when the fabric does not, and relay the children's first collectives.
 */
#ifndef BENCH_CREW_H
#define BENCH_CREW_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <weft.h>

struct member {
    uint64_t host;
    int rank;
    char host_name[HOST_NAME_MAX + 1];
};

struct crew {
    struct weft_team_ops launcher;
    struct member *members; /* by host, with rank 0 first */
    int hosts;
    int first_far; /* the index in `members` of the second host's first rank, or 0 */
};

/* Ranks are given as indices in `members`. The children are numbered in that order, from 0. */
struct task {
    char **argv;
    char *setting; /* NAME=VALUE for the children's environment, or null */
    const int *indices;
    int count;
    int64_t limit;
};

/* A child that reaches the limit has hung, or was cut short while it still went from case to case.
 */
enum ending { ENDED_WELL, ENDED_BADLY, ENDED_HUNG, ENDED_CUT };

struct outcome {
    enum ending ending;
    char *cause;           /* how the first child to fail ended, with its last words; or null */
    FILE *output, *errors; /* what this rank's child wrote */
};

/* These are collective, and end the program if the launcher fails. */
void crew_open(struct crew *crew);
bool crew_any(const struct crew *crew, bool mine);
void crew_close(struct crew *crew);
struct outcome crew_run(const struct crew *crew, const struct task *task);

void outcome_free(struct outcome *outcome);

/* Returns at most the last `most` bytes of a file, as text that the caller frees. */
char *file_tail(FILE *file, long most);

/* A child finds its supervisor's socket and its file for notes here. It first reads its place. */
enum { RELAY_SOCKET = 3, RELAY_NOTES };

struct relay_place {
    int rank, size;
};

/* relay.c. In a child, this stands in for weft_team_world(). */
int relay_team(weft_team **team);

/* These return false unless all bytes were moved. */
bool relay_send(int socket, const void *data, size_t bytes);
bool relay_receive(int socket, void *data, size_t bytes);

#endif
