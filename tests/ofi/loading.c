/* libfabric stays unloaded until it is needed, and may load in the background. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft.h>

static void require(int condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "FAILED: %s\n", what);
    exit(1);
}

static int is_loaded(void)
{
    return dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

int main(void)
{
    weft_team *team;
    weft_win *win;
    void *base;
    int status = -1;
    pid_t child;

    alarm(120);
    if (!(child = fork())) {
        alarm(120);
        weft_prepare_fabric();
        return 0;
    }
    require(waitpid(child, &status, 0) == child && !status, "an exit while libfabric loads");

    require(!weft_init(NULL) && !weft_team_world(&team) &&
                !weft_win_allocate(team, 64, 1, NULL, &base, &win),
            "creating a window");
    require(!is_loaded(), "a window within one host leaves libfabric alone");
    weft_prepare_fabric();
    while (!is_loaded())
        usleep(1000);
    return weft_win_free(win) || weft_team_free(team) || weft_finalize();
}
