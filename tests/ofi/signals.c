/* Loading Weft, and libfabric with it, leaves a program to die of the signal that it was sent. */
#include "ofi/provider_facts.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static bool dies_of(int number)
{
    int status = 0;
    pid_t child = fork();

    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        raise(number);
        _exit(0);
    }
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == number)
        return true;
    fprintf(stderr, "signal %d ended the process with status %#x\n", number, (unsigned)status);
    return false;
}

int main(void)
{
    struct wf_provider provider;

    if (wf_provider_choose(0, &provider) == 0)
        wf_provider_release(&provider);
    /* Sanitizers handle the faults themselves, and a shell may have had SIGINT ignored. */
    return dies_of(SIGTERM) && dies_of(SIGABRT) ? 0 : 1;
}
