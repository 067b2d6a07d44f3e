/* Notified transfers. No released MPI has them, so they are looked up in what weft-run loads. */
#include "measure/machine.h"
#include "transfers.h"

#include <dlfcn.h>
#include <weft/mpi.h>

#define CALLS(X)                                                                                   \
    X(Win_set_num_notify)                                                                          \
    X(Win_wait_notify_value)                                                                       \
    X(Put_notify) X(Get_notify) X(Accumulate_notify) X(Get_accumulate_notify)

#define DECLARE(name) static __typeof__(Weft_##name) *name;
CALLS(DECLARE)

/* A front end is loaded privately, so the program's own scope lacks its names. */
static void *loaded_front_end(void)
{
    static const char *const files[] = {"mca_osc_weft.so", "libweft-mpich.so", "libweft-openmpi.so",
                                        "libweft-abi.so"};
    void *library = NULL;

    for (size_t i = 0; !library && i < sizeof files / sizeof *files; i++)
        library = dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD);
    return library;
}

bool mpi_find_notify(void)
{
    void *front_end = loaded_front_end();
    bool found = front_end;

#define FIND(name) found = found && (*(void **)&(name) = dlsym(front_end, "Weft_" #name));
    CALLS(FIND)
    return found;
}

int weft_win_set_num_notify(weft_win *win, int count)
{
    return checked(Win_set_num_notify(win->mpi, MPI_INFO_NULL, count));
}

int weft_win_wait_notify_value(weft_win *win, int index, int64_t least, int64_t *value)
{
    MPI_Count reached = 0;
    int code = Win_wait_notify_value(win->mpi, index, least, &reached);

    if (value)
        *value = reached;
    return checked(code);
}

int weft_put_notify(weft_win *win, const void *origin, ORIGIN_PARAMETERS, TARGET_PARAMETERS,
                    int index)
{
    return checked(Put_notify(ORIGIN, TARGET, index, win->mpi));
}

int weft_get_notify(weft_win *win, void *origin, ORIGIN_PARAMETERS, TARGET_PARAMETERS, int index)
{
    return checked(Get_notify(ORIGIN, TARGET, index, win->mpi));
}

int weft_accumulate_notify(weft_win *win, const void *origin, ORIGIN_PARAMETERS, TARGET_PARAMETERS,
                           enum weft_op op, int index)
{
    return checked(Accumulate_notify(ORIGIN, TARGET, OP, index, win->mpi));
}

int weft_get_accumulate_notify(weft_win *win, const void *origin, ORIGIN_PARAMETERS,
                               RESULT_PARAMETERS, TARGET_PARAMETERS, enum weft_op op, int index)
{
    return checked(Get_accumulate_notify(ORIGIN, RESULT, TARGET, OP, index, win->mpi));
}
