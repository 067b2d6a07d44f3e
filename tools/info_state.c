/* weft-info --state: asks this user's running ranks on this host what they are doing. */
#include "info.h"

#include "base/error.h"
#include "base/map.h"
#include "base/util.h"
#include "shm/socket.h"

#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_S = 3, RETRY_MS = 10, ANSWER_MAX = 1 << 18 };

struct worker {
    uint64_t socket;
    pid_t process;
    int answers;
};

struct survey {
    struct wf_map processes; /* by the inodes of their sockets */
    struct worker *workers;
    size_t count;
    int64_t retries_until;
    int error;
};

/* Another user's socket could have any name and send any text, so only this one's are asked. */
static int find_own_sockets(struct wf_map *processes)
{
    glob_t files = {0};
    int error = WEFT_OK;

    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && !error; i++) {
        const char *path = files.gl_pathv[i];
        const intptr_t process = strtol(path + strlen("/proc/"), NULL, 10);
        char name[32] = "";
        struct stat link;
        uint64_t inode;

        if (lstat(path, &link) || link.st_uid != geteuid() ||
            readlink(path, name, sizeof name - 1) < 0 || strncmp(name, "socket:[", 8) != 0)
            continue;
        inode = strtoull(name + 8, NULL, 10);
        if (inode && !wf_map_find(processes, inode))
            error = wf_map_add(processes, inode, (void *)process);
    }
    globfree(&files);
    return error;
}

static bool is_stopped(pid_t process)
{
    char line[256], state = 0;
    FILE *file;

    snprintf(line, sizeof line, "/proc/%d/status", (int)process);
    if (!(file = fopen(line, "re")))
        return false;
    while (fgets(line, sizeof line, file) && sscanf(line, "State: %c", &state) != 1)
        continue;
    fclose(file);
    return state == 'T' || state == 't';
}

static void ask(uint64_t name, uint64_t inode, void *context)
{
    struct survey *survey = context;
    const pid_t process = (pid_t)(intptr_t)wf_map_find(&survey->processes, inode);
    struct worker *workers;
    int ends[2];

    if (!process || survey->error)
        return;
    if (!(workers = reallocarray(survey->workers, survey->count + 1, sizeof *workers))) {
        survey->error = wf_fail_memory("the list of ranks");
        return;
    }
    survey->workers = workers;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends)) {
        survey->error = wf_fail(WEFT_ERR_SYSTEM, "cannot ask more ranks: %s", strerror(errno));
        return;
    }
    /* A rank that has only just been continued may have its socket full of older requests. */
    while (wf_request_send(name, ends[1]) == WF_AGAIN && !is_stopped(process) &&
           wf_now() < survey->retries_until)
        poll(NULL, 0, RETRY_MS);
    /* If it was not sent, the answer ends at once with nothing in it. */
    close(ends[1]);
    workers[survey->count++] = (struct worker){name, process, ends[0]};
}

static int by_process(const void *left, const void *right)
{
    return ((const struct worker *)left)->process - ((const struct worker *)right)->process;
}

static void show_answer(const struct worker *worker, int64_t deadline)
{
    static char text[ANSWER_MAX];
    const bool stopped = is_stopped(worker->process);
    const int64_t left = stopped ? 0 : wf_max(deadline - wf_now(), 0);
    ssize_t length;

    poll(&(struct pollfd){.fd = worker->answers, .events = POLLIN}, 1,
         (int)(left / WF_MILLISECOND));
    length = recv(worker->answers, text, sizeof text, MSG_DONTWAIT);
    if (length > 0) {
        text[length - 1] = '\0'; /* its last newline */
        show_item(json_pack("{si sb so}", "process", worker->process, "stopped", stopped, "report",
                            json_text(text)),
                  "%s", text);
    } else if (wf_socket_exists(WF_SOCKET_STATE, worker->socket)) {
        show_item(json_pack("{si sb sn}", "process", worker->process, "stopped", stopped, "report"),
                  "process %d does not answer: %s", (int)worker->process,
                  stopped ? "it is stopped" : "it is starved, or has no helper thread and no wait");
    }
}

int show_state(void)
{
    struct survey survey = {0};
    int error = find_own_sockets(&survey.processes);
    int64_t deadline;

    show_list("state", "Running ranks");
    survey.retries_until = wf_now() + PATIENCE_S * WF_SECOND;
    if (!error)
        error = wf_sockets_each(ask, &survey);
    deadline = wf_now() + PATIENCE_S * WF_SECOND;
    if (survey.count)
        qsort(survey.workers, survey.count, sizeof *survey.workers, by_process);
    else if (!error)
        show_item(NULL, "  none of this user's on this host");
    for (size_t i = 0; i < survey.count; i++) {
        show_answer(&survey.workers[i], deadline);
        close(survey.workers[i].answers);
    }
    free(survey.workers);
    wf_map_clear(&survey.processes);
    return error ? error : survey.error;
}
