#include "rma.h"

#include <sched.h>

enum { SIGNAL_TAG = 99 };

int rank, ranks, next, previous, last;

void await(MPI_Request *request)
{
    int done;

    while (MPI_Test(request, &done, MPI_STATUS_IGNORE), !done)
        sched_yield();
}

void barrier(void)
{
    MPI_Request request;

    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    await(&request);
}

void tell(int peer)
{
    MPI_Send(NULL, 0, MPI_BYTE, peer, SIGNAL_TAG, MPI_COMM_WORLD);
}

void hear(int peer)
{
    MPI_Request request;

    MPI_Irecv(NULL, 0, MPI_BYTE, peer, SIGNAL_TAG, MPI_COMM_WORLD, &request);
    await(&request);
}

void settle(const struct window *window)
{
    MPI_Win_flush_all(window->win);
    MPI_Win_sync(window->win);
    barrier();
    MPI_Win_sync(window->win);
}

const char *hint_of(MPI_Win win, const char *key)
{
    static char value[256];
    MPI_Info info;
    int found;

    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    MPI_Info_free(&info);
    return found ? value : "";
}

struct window open_window(enum flavor flavor, size_t bytes)
{
    struct window window = {.flavor = flavor, .base = flavor == ALLOCATED ? NULL : allocate(bytes)};
    MPI_Aint size = (MPI_Aint)bytes, mine = 0;
    MPI_Request request;

    if (flavor == CREATED) {
        MPI_Win_create(window.base, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
    } else if (flavor == ALLOCATED) {
        MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.base, &window.win);
        memset(window.base, 0, bytes);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
        MPI_Win_attach(window.win, window.base, size);
        MPI_Get_address(window.base, &mine);
    }
    CHECK(*hint_of(window.win, "weft_provider")); /* or the host would be the one under test */
    MPI_Iallgather(&mine, 1, MPI_AINT, window.at, 1, MPI_AINT, MPI_COMM_WORLD, &request);
    await(&request);
    return window;
}

void close_window(struct window *window)
{
    CHECK(MPI_Win_free(&window->win) == MPI_SUCCESS && window->win == MPI_WIN_NULL);
    if (window->flavor != ALLOCATED)
        free(window->base);
}

MPI_Group group_of(int count, const int *members)
{
    MPI_Group world, group;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, count, members, &group);
    MPI_Group_free(&world);
    return group;
}

MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype old)
{
    MPI_Datatype type;

    MPI_Type_vector(count, length, stride, old, &type);
    MPI_Type_commit(&type);
    return type;
}

int class_of(int error)
{
    int class;

    MPI_Error_class(error, &class);
    return class;
}
