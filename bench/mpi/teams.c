#include "common/world.h"
#include "measure/machine.h"
#include "twin.h"

#include <stdlib.h>
#include <string.h>

int twin_failure(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;

    MPI_Error_string(code, text, &length);
    return wf_fail(WEFT_ERR_SYSTEM, "%s", text);
}

/* The MPI's name and version: the first line, up to its first comma. */
const char *mpi_library(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    char *tab;
    int length;

    MPI_Get_library_version(text, &length);
    text[strcspn(text, ",\n")] = '\0';
    tab = strstr(text, "Version:");
    if (tab) {
        const char *number = tab + strcspn(tab, "0123456789");

        memmove(tab, number, strlen(number) + 1);
    }
    return text;
}

bool mpi_needs_threads;

int weft_init(const struct weft_host *host)
{
    int wanted = mpi_needs_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;

    (void)host;
    MPI_Init_thread(NULL, NULL, wanted, &provided);
    if (provided < wanted)
        return wf_fail(WEFT_ERR_SYSTEM, "this MPI lacks MPI_THREAD_MULTIPLE");
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    return checked(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
}

int weft_finalize(void)
{
    return checked(MPI_Finalize());
}

int weft_progress(void)
{
    int found;

    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return 0;
}

int weft_team_world(weft_team **team)
{
    *team = allocate(1, sizeof **team);
    return checked(MPI_Comm_dup(MPI_COMM_WORLD, &(*team)->comm));
}

int weft_team_split(weft_team *team, int color, int key, weft_team **part)
{
    *part = allocate(1, sizeof **part);
    if (color == WEFT_COLOR_HOST)
        return checked(MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, key, MPI_INFO_NULL,
                                           &(*part)->comm));
    return checked(MPI_Comm_split(team->comm, color, key, &(*part)->comm));
}

int weft_team_free(weft_team *team)
{
    int code = MPI_Comm_free(&team->comm);

    free(team);
    return checked(code);
}

int weft_team_rank(const weft_team *team)
{
    int rank;

    MPI_Comm_rank(team->comm, &rank);
    return rank;
}

int weft_team_size(const weft_team *team)
{
    int size;

    MPI_Comm_size(team->comm, &size);
    return size;
}

int weft_team_barrier(weft_team *team)
{
    return checked(MPI_Barrier(team->comm));
}

int weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes)
{
    return checked(
        MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, team->comm));
}
