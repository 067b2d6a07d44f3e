/* This file answers the questions about a window that its stand-in would answer wrongly. */
#include "parts.h"
#include "window.h"

enum language { C, FORTRAN };

/* C gets the address of a number, and Fortran the number. Other keys than MPI's give false. */
static bool answer(struct wf_mpi_win *win, int keyval, enum language language, void *value,
                   int *flag)
{
    if (!win || !value || !flag)
        return false;

    const struct {
        int keyval;
        void *for_c;
        MPI_Aint for_fortran;
    } attributes[] = {
        {MPI_WIN_BASE, win->base, (MPI_Aint)win->base},
        {MPI_WIN_SIZE, &win->size, win->size},
        {MPI_WIN_DISP_UNIT, &win->disp_unit, win->disp_unit},
        {MPI_WIN_CREATE_FLAVOR, &win->flavor, win->flavor},
        {MPI_WIN_MODEL, &win->model, win->model},
    };

    for (size_t i = 0; i < WF_COUNT(attributes); i++) {
        /* MPICH has keys of their own for Fortran, each one higher than C's. */
        bool fortran_key = WF_MPICH_ABI && keyval == attributes[i].keyval + 1;

        if (fortran_key || (keyval == attributes[i].keyval && language == FORTRAN))
            *(MPI_Aint *)value = attributes[i].for_fortran;
        else if (keyval == attributes[i].keyval)
            *(void **)value = attributes[i].for_c;
        else
            continue;
        *flag = 1;
        return true;
    }
    return false;
}

#define ATTRIBUTE(language, host_call)                                                             \
    (answer(wf_table_get(&wf_windows, handle), keyval, language, value, flag) ? MPI_SUCCESS        \
                                                                              : (host_call))

int wf_host_get_attr(MPI_Win handle, int keyval, void *value, int *flag)
{
    return ATTRIBUTE(C, WF_PMPI(Win_get_attr)(handle, keyval, value, flag));
}

WF_ENTRY(Win_get_attr, (MPI_Win handle, int keyval, void *value, int *flag))
{
    return wf_host_get_attr(handle, keyval, value, flag);
}

static _Atomic int own_keyval = MPI_KEYVAL_INVALID;

void wf_pmpi_forget_stand_ins(void)
{
    own_keyval = MPI_KEYVAL_INVALID;
}

#if WF_OPENMPI_ABI
/* Fortran names a window by its table of attributes, so one of them leads to the window. */
int wf_pmpi_mark_stand_in(struct wf_mpi_win *win)
{
    int key = own_keyval, none = MPI_KEYVAL_INVALID;

    if (key == MPI_KEYVAL_INVALID) {
        if (WF_PMPI(Win_create_keyval)(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &key, NULL))
            return MPI_ERR_NO_MEM;
        atomic_compare_exchange_strong(&own_keyval, &none, key);
    }
    return WF_PMPI(Win_set_attr)(win->handle, own_keyval, win);
}

WF_EXPORTED __typeof__(*wf_host_calls.ompi_attr_get_aint) ompi_attr_get_aint;

int ompi_attr_get_aint(void *attributes, int keyval, MPI_Aint *value, int *flag)
{
    MPI_Aint win;
    int found = 0;

    if (own_keyval != MPI_KEYVAL_INVALID)
        WF_PMPI(ompi_attr_get_aint)(attributes, own_keyval, &win, &found);
    if (found && answer((struct wf_mpi_win *)win, keyval, FORTRAN, value, flag))
        return MPI_SUCCESS;
    return WF_PMPI(ompi_attr_get_aint)(attributes, keyval, value, flag);
}
#else
int wf_pmpi_mark_stand_in(struct wf_mpi_win *win)
{
    (void)win;
    return MPI_SUCCESS;
}

WF_NAMED_ENTRY("MPIX_", Win_get_attr_as_fortran,
               (MPI_Win handle, int keyval, void *value, int *flag))
{
    return ATTRIBUTE(FORTRAN, WF_PMPI(Win_get_attr_as_fortran)(handle, keyval, value, flag));
}
#endif

#if WF_MPICH_ABI
/* The key tells the language. */
#define INTERNAL_ENTRY(name)                                                                       \
    WF_EXPORTED __typeof__ (*wf_host_calls.name)(name);                                            \
    int name(MPI_Win handle, int keyval, void *value, int *flag, int language)                     \
    {                                                                                              \
        return ATTRIBUTE(C, WF_PMPI(name)(handle, keyval, value, flag, language));                 \
    }

INTERNAL_ENTRY(MPII_Win_get_attr)
INTERNAL_ENTRY(MPIR_WinGetAttr)
#endif

/* MPI has no call that copies a group. */
WF_WINDOW_ENTRY(Win_get_group, (MPI_Win handle, MPI_Group *group), (handle, group),
                group ? WF_PMPI(Group_union)(win->group, win->group, group)
                      : WF_PMPI(Win_get_group)(handle, group))

static int shared_query(struct wf_mpi_win *win, int rank, MPI_Aint *size, int *disp_unit,
                        void *base)
{
    MPI_Aint unit = 0;
    int raised = wf_mpi_shared_query(win, rank, size, disp_unit ? &unit : NULL, base);

    if (disp_unit && !raised)
        *disp_unit = wf_pmpi_narrow(unit);
    return raised;
}

WF_WINDOW_ENTRY(Win_shared_query, (MPI_Win handle, int rank, MPI_Aint *size, int *unit, void *base),
                (handle, rank, size, unit, base), shared_query(win, rank, size, unit, base))
WF_WINDOW_ENTRY(Win_shared_query_c,
                (MPI_Win handle, int rank, MPI_Aint *size, MPI_Aint *unit, void *base),
                (handle, rank, size, unit, base), wf_mpi_shared_query(win, rank, size, unit, base))
