#include "report/crew.h"

#include "base/error.h"
#include "base/util.h"
#include "boot/boot.h"
#include "common/progress.h"
#include "common/world.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CAUSE_TEXT = 640 };

/* Supervisors compare notes this often, which is seldom enough not to disturb a timing. */
#define ROUND (2 * WF_SECOND)

enum state { WORKING, ASKING, DONE, LATE, FAILED };

/* What a supervisor tells the others in each round. */
struct news {
    enum state state;
    size_t bytes; /* that an asking child wants gathered */
};

struct child {
    struct news news;
    pid_t pid; /* 0 if there is none, or no longer */
    int socket;
    void *request;
    FILE *notes;
    char cause[CAUSE_TEXT];
};

/* The launcher's code reports its failures here. Without a launcher no report can go on. */
void wf_error_set(const char *format, ...)
{
    char text[WF_ERROR_TEXT];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    die("%s", text);
}

static void nap(void)
{
    poll(NULL, 0, 2);
}

static void *gather(const struct crew *crew, const void *mine, size_t bytes)
{
    void *all = allocate((size_t)crew->launcher.size, bytes);

    crew->launcher.allgather(mine, all, bytes, NULL);
    return all;
}

static int by_host(const void *left, const void *right, void *first_host)
{
    const struct member *a = left, *b = right;
    const uint64_t first = *(const uint64_t *)first_host, x = a->host ^ first, y = b->host ^ first;

    return x != y ? (x > y) - (x < y) : a->rank - b->rank;
}

void crew_open(struct crew *crew)
{
    struct member mine;

    *crew = (struct crew){.hosts = 1};
    wf_boot_world(nap, &crew->launcher);
    memset(&mine, 0, sizeof mine);
    mine.host = wf_boot_host_id();
    mine.rank = crew->launcher.rank;
    gethostname(mine.host_name, HOST_NAME_MAX);
    crew->members = gather(crew, &mine, sizeof mine);
    qsort_r(crew->members, (size_t)crew->launcher.size, sizeof mine, by_host,
            &(uint64_t){crew->members[0].host});
    for (int i = 1; i < crew->launcher.size; i++)
        if (crew->members[i].host != crew->members[i - 1].host && crew->hosts++ == 1)
            crew->first_far = i;
}

bool crew_any(const struct crew *crew, bool mine)
{
    bool *all = gather(crew, &mine, sizeof mine);

    for (int rank = 0; rank < crew->launcher.size; rank++)
        mine |= all[rank];
    free(all);
    return mine;
}

/* No rank leaves before rank 0 has printed, since the launcher may then end the others. */
void crew_close(struct crew *crew)
{
    fflush(stdout);
    crew_any(crew, false);
    free(crew->members);
    wf_boot_close();
}

char *file_tail(FILE *file, long most)
{
    char *text = allocate((size_t)most + 1, 1);

    if (fseek(file, 0, SEEK_END) == 0 && fseek(file, wf_max(ftell(file) - most, 0), SEEK_SET) == 0)
        text[fread(text, 1, (size_t)most, file)] = '\0';
    return text;
}

/* The setting comes first, where getenv() finds it before any other of that name. */
static char **environment_with(char *setting)
{
    size_t count = 0;
    char **list;

    while (environ[count])
        count++;
    list = allocate(count + 2, sizeof *list);
    list[0] = setting;
    memcpy(list + (setting != NULL), environ, count * sizeof *list);
    return list;
}

static void start_child(struct child *child, const struct task *task, int rank,
                        const struct outcome *outcome)
{
    const struct relay_place place = {rank, task->count};
    char **environment = environment_with(task->setting);
    posix_spawn_file_actions_t actions;
    /* Above the child's own numbers, so that giving it one does not close the source of another. */
    const int notes = fcntl(fileno(child->notes), F_DUPFD_CLOEXEC, RELAY_NOTES + 1);
    int sockets[2], error;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 ||
        !relay_send(sockets[0], &place, sizeof place))
        die("cannot make a socket for a step: %s", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(outcome->output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(outcome->errors), STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, sockets[1], RELAY_SOCKET);
    posix_spawn_file_actions_adddup2(&actions, notes, RELAY_NOTES);
    error = posix_spawnp(&child->pid, task->argv[0], &actions, NULL, task->argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    close(sockets[1]);
    close(notes);
    child->socket = sockets[0];
    child->news.state = error ? FAILED : WORKING;
    if (error) {
        child->pid = 0;
        snprintf(child->cause, CAUSE_TEXT, "cannot run %s: %s", task->argv[0], strerror(error));
    }
}

/* A process that is stuck in a driver may never end, so this waits only until `deadline`. */
static void reap(struct child *child, int64_t deadline)
{
    int status;

    while (waitpid(child->pid, &status, WNOHANG) != child->pid) {
        if (wf_now() > deadline)
            return;
        nap();
    }
    child->pid = 0;
    child->news.state = status == 0 ? DONE : FAILED;
    if (WIFSIGNALED(status))
        snprintf(child->cause, CAUSE_TEXT, "was ended by a signal: %s",
                 strsignal(WTERMSIG(status)));
    else
        snprintf(child->cause, CAUSE_TEXT, "exited with status %d", WEXITSTATUS(status));
}

/* Waits until the child asks or ends, or until `end`. */
static void watch(struct child *child, int64_t end)
{
    struct pollfd event = {.fd = child->socket, .events = POLLIN};
    size_t *bytes = &child->news.bytes;

    if (poll(&event, 1, (int)(wf_max(end - wf_now(), 0) / WF_MILLISECOND) + 1) <= 0)
        return;
    free(child->request);
    child->request =
        relay_receive(child->socket, bytes, sizeof *bytes) ? allocate(*bytes, 1) : NULL;
    if (child->request && relay_receive(child->socket, child->request, *bytes))
        child->news.state = ASKING;
    else
        reap(child, end);
}

static int rank_at(const struct crew *crew, const struct task *task, int place)
{
    return crew->members[task->indices[place]].rank;
}

/* If the child has died meanwhile, the next round shows it. */
static void answer(const struct crew *crew, const struct task *task, struct child *child,
                   size_t bytes)
{
    const bool asks = child->news.state == ASKING;
    char *nothing = allocate(bytes, 1), *all = gather(crew, asks ? child->request : nothing, bytes);

    for (int place = 0; asks && place < task->count; place++)
        relay_send(child->socket, all + (size_t)rank_at(crew, task, place) * bytes, bytes);
    if (asks)
        child->news.state = WORKING;
    free(nothing);
    free(all);
}

/* Returns the state of the whole step. If that is FAILED or LATE, *culprit is the rank. */
static enum state compare_notes(const struct crew *crew, const struct task *task,
                                struct child *child, int *culprit)
{
    struct news *all = gather(crew, &child->news, sizeof *all), worst = all[0];
    bool alike = true;

    *culprit = 0;
    for (int place = 0; place < task->count; place++) {
        const struct news *news = &all[rank_at(crew, task, place)];

        alike &=
            news->state == all[0].state && (news->state != ASKING || news->bytes == all[0].bytes);
        if (news->state > worst.state) {
            worst = *news;
            *culprit = rank_at(crew, task, place);
        }
    }
    free(all);
    if (alike && worst.state == ASKING)
        answer(crew, task, child, worst.bytes);
    return worst.state > DONE || (alike && worst.state == DONE) ? worst.state : WORKING;
}

static char *find_cause(const struct crew *crew, const struct child *child, FILE *errors,
                        int culprit)
{
    char *words = file_tail(errors, CAUSE_TEXT * 3 / 4), mine[CAUSE_TEXT] = "", (*all)[CAUSE_TEXT];

    /* The report holds all of rank 0's errors anyway. */
    snprintf(mine, sizeof mine, "%.150s%s%s", child->cause, culprit && *words ? ":\n" : "",
             culprit ? words : "");
    free(words);
    all = gather(crew, mine, sizeof mine);
    words = format_text("rank %d %s", culprit, all[culprit]);
    free(all);
    return words;
}

/* Says which case the step was in. All ranks are in the same one, so rank 0's note will do. */
static void judge_ending(const struct crew *crew, const struct task *task,
                         const struct child *child, int64_t end, struct outcome *outcome)
{
    enum { STUCK_SHARE = 5 }; /* A case that has taken a fifth of the step's time has hung. */
    struct progress_note note = {0};
    char *cause = outcome->cause;

    if (pread(fileno(child->notes), &note, sizeof note, 0) != sizeof note)
        note.began = end - task->limit;
    if (*note.what) {
        outcome->cause = format_text("%.1f s into this case: %.255s\n%s",
                                     (double)(end - note.began) / WF_SECOND, note.what, cause);
        free(cause);
    }
    if (outcome->ending == ENDED_HUNG &&
        crew_any(crew, crew->launcher.rank == 0 && end - note.began < task->limit / STUCK_SHARE))
        outcome->ending = ENDED_CUT;
}

struct outcome crew_run(const struct crew *crew, const struct task *task)
{
    struct outcome outcome = {.output = scratch_file(), .errors = scratch_file()};
    const int64_t deadline = wf_now() + task->limit;
    struct child child;
    enum state state;
    int culprit;

    memset(&child, 0, sizeof child);
    child.news.state = DONE;
    child.socket = -1;
    child.notes = scratch_file();
    for (int place = 0; place < task->count; place++)
        if (rank_at(crew, task, place) == crew->launcher.rank)
            start_child(&child, task, place, &outcome);
    do {
        if (child.news.state == WORKING)
            watch(&child, wf_min(wf_now() + ROUND, deadline));
        if (child.news.state < DONE && wf_now() >= deadline)
            child.news.state = LATE;
    } while ((state = compare_notes(crew, task, &child, &culprit)) == WORKING);

    const int64_t end = wf_now();
    if (child.pid && kill(child.pid, SIGKILL) == 0)
        reap(&child, wf_now() + ROUND);
    outcome.ending = state == DONE ? ENDED_WELL : state == LATE ? ENDED_HUNG : ENDED_BADLY;
    if (state == FAILED)
        outcome.cause = find_cause(crew, &child, outcome.errors, culprit);
    else if (state == LATE)
        outcome.cause = format_text("not finished after %.1f s", (double)task->limit / WF_SECOND);
    if (outcome.cause)
        judge_ending(crew, task, &child, end, &outcome);
    fclose(child.notes);
    if (child.socket >= 0)
        close(child.socket);
    free(child.request);
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    fclose(outcome->output);
    fclose(outcome->errors);
    free(outcome->cause);
}
