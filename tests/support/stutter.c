/* stutter PROGRAM [ARG...]: runs it, and stops and continues it at random, as a debugger might. */
#include "random.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_RUN_US = 20000, SHORT_STOP_US = 10000, LONG_STOP_US = 300000 };

int main(int argc, char **argv)
{
    const pid_t child = argc > 1 ? fork() : -1;
    uint64_t random = (uint64_t)child;
    int status = 0, stops = 0;

    if (child < 0) {
        fputs(argc > 1 ? "stutter: cannot fork\n" : "usage: stutter PROGRAM [ARG...]\n", stderr);
        return 2;
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* or a time limit could leave it stopped for ever */
        execvp(argv[1], argv + 1);
        perror(argv[1]);
        return 127;
    }
    for (; waitpid(child, &status, WNOHANG) == 0; stops++) {
        const unsigned longest = random_next(&random) % 64 ? SHORT_STOP_US : LONG_STOP_US;

        kill(child, SIGSTOP);
        usleep((useconds_t)(random_next(&random) % longest));
        kill(child, SIGCONT);
        usleep((useconds_t)(random_next(&random) % LONGEST_RUN_US));
    }
    printf("stopped %d times\n", stops);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
