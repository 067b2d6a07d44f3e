#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_GROUP = 64 };

const char *wf_mpi_hint(struct wf_mpi_win *win, const char *key)
{
    const char *name, *value;

    for (int i = 0; (name = weft_win_hint(win->weft, i, &value)); i++)
        if (strcmp(name, key) == 0)
            return value;
    return NULL;
}

static int asserts_of(int asserts)
{
    const int known = MPI_MODE_NOCHECK | MPI_MODE_NOPRECEDE | MPI_MODE_NOPUT | MPI_MODE_NOSTORE |
                      MPI_MODE_NOSUCCEED;

    if (asserts & ~known)
        return -1; /* for Weft to refuse */
    return (asserts & MPI_MODE_NOCHECK ? WEFT_MODE_NOCHECK : 0) |
           (asserts & MPI_MODE_NOPRECEDE ? WEFT_MODE_NOPRECEDE : 0) |
           (asserts & MPI_MODE_NOPUT ? WEFT_MODE_NOPUT : 0) |
           (asserts & MPI_MODE_NOSTORE ? WEFT_MODE_NOSTORE : 0) |
           (asserts & MPI_MODE_NOSUCCEED ? WEFT_MODE_NOSUCCEED : 0);
}

int wf_mpi_fence(struct wf_mpi_win *win, int asserts)
{
    return wf_mpi_return(win, weft_win_fence(win->weft, asserts_of(asserts)));
}

/* `ranks` has room for twice `count`. */
static int translate(struct wf_mpi_win *win, MPI_Group group, int count, int *ranks)
{
    int *own = ranks + count;

    for (int i = 0; i < count; i++)
        own[i] = i;
    if (count > 0)
        WF_PMPI(Group_translate_ranks)(group, count, own, win->group, ranks);
    for (int i = 0; i < count; i++)
        if (ranks[i] == MPI_UNDEFINED)
            return wf_mpi_fail(MPI_ERR_GROUP, "the group has a process that the window does not");
    return MPI_SUCCESS;
}

static int open_epoch(struct wf_mpi_win *win, MPI_Group group, int asserts,
                      int (*call)(weft_win *win, const int *ranks, int count, int asserts))
{
    int count = -1, small[2 * SMALL_GROUP];

    if (group == MPI_GROUP_NULL || WF_PMPI(Group_size)(group, &count) || count < 0)
        return wf_host_raise(win, wf_mpi_fail(MPI_ERR_GROUP, "the group is not valid"));

    int *ranks = count <= SMALL_GROUP ? small : calloc(2 * (size_t)count, sizeof *ranks);
    if (!ranks)
        return wf_host_raise(win, wf_mpi_fail(MPI_ERR_NO_MEM, "out of memory for a group"));
    int error = translate(win, group, count, ranks);
    if (!error)
        error = wf_mpi_class(call(win->weft, ranks, count, asserts_of(asserts)));
    if (ranks != small)
        free(ranks);
    return error ? wf_host_raise(win, error) : MPI_SUCCESS;
}

int wf_mpi_post(struct wf_mpi_win *win, MPI_Group group, int asserts)
{
    return open_epoch(win, group, asserts, weft_win_post);
}

int wf_mpi_start(struct wf_mpi_win *win, MPI_Group group, int asserts)
{
    return open_epoch(win, group, asserts, weft_win_start);
}

int wf_mpi_lock(struct wf_mpi_win *win, int kind, int rank, int asserts)
{
    if (kind != MPI_LOCK_SHARED && kind != MPI_LOCK_EXCLUSIVE)
        return wf_host_raise(
            win, wf_mpi_fail(MPI_ERR_LOCKTYPE, "the lock is neither shared nor exclusive"));

    enum weft_lock lock = kind == MPI_LOCK_SHARED ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE;
    return wf_mpi_return(win,
                         weft_win_lock(win->weft, lock, wf_mpi_rank(rank), asserts_of(asserts)));
}

int wf_mpi_lock_all(struct wf_mpi_win *win, int asserts)
{
    return wf_mpi_return(win, weft_win_lock_all(win->weft, asserts_of(asserts)));
}

int wf_mpi_shared_query(struct wf_mpi_win *win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
                        void *base)
{
    int64_t bytes, unit;

    if (!size || !disp_unit || !base)
        return wf_host_raise(win, wf_mpi_fail(MPI_ERR_ARG, "an output argument is null"));

    int result = weft_win_shared_query(win->weft, wf_mpi_rank(rank), &bytes, &unit, base);
    if (result == WEFT_OK) {
        *size = (MPI_Aint)bytes;
        *disp_unit = (MPI_Aint)unit;
    }
    return wf_mpi_return(win, result);
}
