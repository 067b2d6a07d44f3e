/* What a window has besides memory, and how it ends. */
#include "rma.h"

#include <dlfcn.h>

#ifdef MPI_ABI_VERSION
#define MPI_Win_c2f MPI_Win_toint
#define MPI_Win_f2c MPI_Win_fromint
#endif

static void *attribute(MPI_Win win, int keyval)
{
    void *value;
    int found;

    MPI_Win_get_attr(win, keyval, &value, &found);
    CHECK(found);
    return value;
}

/* As Fortran asks after MPICH 5.0. Weft answers this itself, so an older host will do. */
static void check_as_fortran(MPI_Win win, int keyval, MPI_Aint expected)
{
#ifdef OPEN_MPI
    (void)win, (void)keyval, (void)expected;
#else
    int (*ask)(MPI_Win, int, void *, int *) =
        dlsym(dlopen(NULL, RTLD_LAZY), "PMPIX_Win_get_attr_as_fortran");
    MPI_Aint value = -1;
    int found = 0;

    CHECK(ask && ask(win, keyval, &value, &found) == MPI_SUCCESS && found && value == expected);
#endif
}

static void check_predefined(MPI_Win win, void *base, MPI_Aint size, int unit, int flavor)
{
    check_as_fortran(win, MPI_WIN_SIZE, size);
    check_as_fortran(win, MPI_WIN_DISP_UNIT, unit);
    CHECK(attribute(win, MPI_WIN_BASE) == base);
    CHECK(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE) == size);
    CHECK(*(int *)attribute(win, MPI_WIN_DISP_UNIT) == unit);
    CHECK(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR) == flavor);
    CHECK(*(int *)attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
}

static int count_deletion(MPI_Win win, int keyval, void *value, void *state)
{
    (void)win, (void)keyval, (void)state;
    ++*(int *)value;
    return MPI_SUCCESS;
}

static int use_window(MPI_Win win, int keyval, void *value, void *state)
{
    struct window *w = value;

    (void)keyval;
    CHECK(*(int *)w->base == 42 && attribute(win, MPI_WIN_CREATE_FLAVOR));
    if (w->flavor == DYNAMIC)
        CHECK(MPI_Win_detach(win, w->base) == MPI_SUCCESS);
    ++*(int *)state;
    return MPI_SUCCESS;
}

/* A delete callback finds the window whole, and a refused MPI_Win_free() runs none. */
static void check_callback(enum flavor flavor)
{
    struct window w = open_window(flavor, sizeof(int));
    int keyval, calls = 0;

    *(int *)w.base = 42;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, use_window, &keyval, &calls);
    MPI_Win_set_attr(w.win, keyval, &w);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w.win);
    CHECK(class_of(MPI_Win_free(&w.win)) == MPI_ERR_RMA_SYNC && calls == 0);
    MPI_Win_unlock_all(w.win);
    CHECK(MPI_Win_free(&w.win) == MPI_SUCCESS && calls == 1);
    MPI_Win_free_keyval(&keyval);
    if (flavor != ALLOCATED)
        free(w.base);
}

void test_attributes(void)
{
    int memory[MOST_RANKS], keyval, deletions = 0;
    MPI_Win win;
    void *base;

    MPI_Win_create(memory, 4 * rank, 1 + rank, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_predefined(win, memory, 4 * rank, 1 + rank, MPI_WIN_FLAVOR_CREATE);
    MPI_Win_free(&win);
    MPI_Win_allocate(24, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    check_predefined(win, base, 24, 8, MPI_WIN_FLAVOR_ALLOCATE);
    MPI_Win_free(&win);
    MPI_Win_allocate_shared(16, 2, MPI_INFO_NULL, MPI_COMM_SELF, &base, &win);
    check_predefined(win, base, 16, 2, MPI_WIN_FLAVOR_SHARED);
    MPI_Win_free(&win);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_predefined(win, MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC);

    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, NULL);
    MPI_Win_set_attr(win, keyval, &deletions);
    CHECK(attribute(win, keyval) == &deletions);
    MPI_Win_delete_attr(win, keyval);
    CHECK(deletions == 1);
    MPI_Win_set_attr(win, keyval, &deletions);
    MPI_Win_free_keyval(&keyval);
    MPI_Win_free(&win);
    CHECK(deletions == 2);
    for (int flavor = 0; flavor < FLAVORS; flavor++)
        check_callback(flavor);
}

void test_info(void)
{
    MPI_Info info;
    MPI_Win win;
    void *base;

    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ops", "same_op");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "16384");
    MPI_Info_set(info, "no_such_hint", "1");
    MPI_Win_allocate(8, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    CHECK((uintptr_t)base % 16384 == 0);
    CHECK(strcmp(hint_of(win, "accumulate_ops"), "same_op") == 0);
    CHECK(strcmp(hint_of(win, "no_locks"), "false") == 0);
    CHECK(!*hint_of(win, "no_such_hint"));

    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "nor_this", "1");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    CHECK(strcmp(hint_of(win, "accumulate_ordering"), "none") == 0);
    CHECK(strcmp(hint_of(win, "accumulate_ops"), "same_op") == 0);
    CHECK(!*hint_of(win, "nor_this"));
    MPI_Win_free(&win);
}

static MPI_Win handler_saw;

static void note_window(MPI_Win *win, int *error, ...)
{
    CHECK(*error == MPI_ERR_OTHER);
    handler_saw = *win;
}

/* The second window may get the first one's handle, and must inherit nothing. */
void test_names_and_handles(void)
{
    for (int i = 0; i < 2; i++) {
        struct window w = open_window(ALLOCATED, 8);
        char name[MPI_MAX_OBJECT_NAME];
        MPI_Errhandler handler;
        int length;

        MPI_Win_get_name(w.win, name, &length);
        CHECK(length == 0);
        MPI_Win_set_name(w.win, "halo");
        MPI_Win_get_name(MPI_Win_f2c(MPI_Win_c2f(w.win)), name, &length);
        CHECK(length == 4 && strcmp(name, "halo") == 0);
        MPI_Win_get_errhandler(w.win, &handler);
        CHECK(handler == MPI_ERRORS_ARE_FATAL);
        MPI_Errhandler_free(&handler);
        MPI_Win_create_errhandler(note_window, &handler);
        MPI_Win_set_errhandler(w.win, handler);
        MPI_Errhandler_free(&handler);
        handler_saw = MPI_WIN_NULL;
        MPI_Win_call_errhandler(w.win, MPI_ERR_OTHER);
        CHECK(handler_saw == w.win);
        close_window(&w);
    }
}

static struct window used_in_finalize;

static int clean_up(MPI_Comm comm, int keyval, void *value, void *state)
{
    struct window *w = &used_in_finalize;

    (void)comm, (void)keyval, (void)value, (void)state;
    MPI_Win_fence(0, w->win);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, w->win);
    MPI_Win_fence(0, w->win);
    CHECK(*(int *)w->base == previous);
    close_window(w);
    return MPI_SUCCESS;
}

/* Libraries clean up inside MPI_Finalize(), and programs leak windows, even with a lock held. */
void test_finalize(void)
{
    int keyval;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    MPI_Comm_free_keyval(&keyval);
    used_in_finalize = open_window(CREATED, sizeof(int));

    /* Rank 0 numbers the two leaked windows the other way round. */
    MPI_Win spacer;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &spacer);
    if (rank != 0)
        MPI_Win_free(&spacer);
    struct window leaked = open_window(ALLOCATED, 8);
    if (rank == 0)
        MPI_Win_free(&spacer);
    open_window(ALLOCATED, 8);
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, last, 0, leaked.win);
}

/* There is no MPI_Init(), and so no MPI_COMM_WORLD or MPI_COMM_SELF. */
void test_sessions(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Win win;
    int seen = -1;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    MPI_Win_create(&seen, sizeof seen, 1, MPI_INFO_NULL, comm, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK((seen + 1) % ranks == rank);
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
#else
    exit(77);
#endif
}
