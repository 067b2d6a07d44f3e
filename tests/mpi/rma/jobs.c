/* Ranks that come late, leave early or are spawned. The script checks what Weft says of them. */
#include "rma.h"

#include <limits.h>
#include <unistd.h>

static void pass_round(MPI_Comm comm, MPI_Win win, const int *cell)
{
    int me, size;

    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &size);
    CHECK(*hint_of(win, "weft_provider"));
    MPI_Win_fence(0, win);
    MPI_Put(&me, 1, MPI_INT, (me + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK((*cell + 1) % size == me);
}

static void use_new_window(MPI_Comm comm)
{
    int cell = -2;
    MPI_Win win;

    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &win);
    pass_round(comm, win, &cell);
    MPI_Win_free(&win);
}

/* Three keys have bad values: on all ranks, on the last alone, and in MPI_Win_set_info(). */
void test_bad_hints(void)
{
    for (int i = 0; i < 4; i++) {
        MPI_Info info;
        MPI_Win win;
        int *cell;

        MPI_Info_create(&info);
        if (i < 2)
            MPI_Info_set(info, "accumulate_ops", "same_operation");
        else if (rank == last)
            MPI_Info_set(info, "mpi_minimum_memory_alignment", "48");
        MPI_Info_set(info, "accumulate_ordering", "none");
        MPI_Win_allocate(sizeof *cell, 1, info, MPI_COMM_WORLD, &cell, &win);
        MPI_Info_free(&info);
        CHECK(strcmp(hint_of(win, "accumulate_ordering"), "none") == 0);
        CHECK(strcmp(hint_of(win, "accumulate_ops"), "same_op_no_op") == 0);

        MPI_Info_create(&info);
        MPI_Info_set(info, "weft_path", "scenic");
        MPI_Win_set_info(win, info);
        MPI_Info_free(&info);
        pass_round(MPI_COMM_WORLD, win, cell);
        MPI_Win_free(&win);
    }
}

/* The first window of a communicator is waited for in another way than the later ones. */
void test_late_rank(void)
{
    const char *seconds = getenv("LATENESS");

    if (rank == last)
        usleep(seconds ? (useconds_t)strtol(seconds, NULL, 10) * 1000000 : 700000);
    use_new_window(MPI_COMM_WORLD);
    if (rank == last)
        usleep(700000);

    struct window w = open_window(ALLOCATED, 1);
    close_window(&w);
}

/* The others go on to MPI_Finalize(), with the window not freed. */
void test_served_in_finalize(void)
{
    struct window w = open_window(CREATED, sizeof(int));
    int got = 0;

    *(int *)w.base = 40 + rank;
    barrier();
    if (rank != 0)
        return;
    usleep(700000);
    MPI_Win_lock(MPI_LOCK_SHARED, last, 0, w.win);
    MPI_Get(&got, 1, MPI_INT, last, 0, 1, MPI_INT, w.win);
    MPI_Win_unlock(last, w.win);
    CHECK(got == 40 + last);
}

static void use_bridge(MPI_Comm bridge, bool child)
{
    MPI_Comm both;

    MPI_Intercomm_merge(bridge, child, &both);
    use_new_window(both);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&bridge);
}

void run_as_child(int argc, char **argv)
{
    MPI_Comm parent;

    CHECK(argc == 3 && strcmp(argv[2], "--help") == 0);
    MPI_Comm_get_parent(&parent);
    use_bridge(parent, true);
}

void test_spawned_ranks(void)
{
    char self[PATH_MAX] = "", child[] = "child", option[] = "--help";
    char *arguments[] = {child, option, NULL};
    MPI_Comm bridge;
    MPI_Info info;

    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    MPI_Comm_spawn(rank == last ? self : NULL, arguments, 1, MPI_INFO_NULL, last, MPI_COMM_WORLD,
                   &bridge, MPI_ERRCODES_IGNORE);
    use_bridge(bridge, false);

    char *name = strrchr(self, '/');
    *name++ = '\0';
    MPI_Info_create(&info);
    MPI_Info_set(info, "path", self);
    MPI_Comm_spawn_multiple(2, (char *[]){name, name}, (char **[]){arguments, arguments},
                            (int[]){1, 1}, (MPI_Info[]){info, info}, 0, MPI_COMM_WORLD, &bridge,
                            MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    use_bridge(bridge, false);
}
