/* Questions about a window that the MPICH window behind its handle would answer wrongly. */
#include "parts.h"
#include "window.h"

/* C gets the address of a number. Fortran, whose keyvals are one higher, gets the number. */
static void correct_attribute(struct wf_mpi_win *win, int keyval, void *value)
{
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
        if (keyval == attributes[i].keyval)
            *(void **)value = attributes[i].for_c;
        else if (keyval == attributes[i].keyval + 1)
            *(MPI_Aint *)value = attributes[i].for_fortran;
    }
}

/* `error` is MPICH's answer, for which it has checked the arguments. */
static int corrected(int error, MPI_Win handle, int keyval, void *value)
{
    struct wf_mpi_win *win = wf_table_get(&wf_windows, handle);

    if (win && !error && value)
        correct_attribute(win, keyval, value);
    return error;
}

WF_ENTRY(Win_get_attr, (MPI_Win handle, int keyval, void *value, int *flag))
{
    return corrected(WF_PMPI(Win_get_attr)(handle, keyval, value, flag), handle, keyval, value);
}

int MPII_Win_get_attr(MPI_Win handle, int keyval, void *value, int *flag, int language)
{
    return corrected(WF_PMPI(get_attr_for_language)(handle, keyval, value, flag, language), handle,
                     keyval, value);
}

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
        *disp_unit = wf_mpich_narrow(unit);
    return raised;
}

WF_WINDOW_ENTRY(Win_shared_query, (MPI_Win handle, int rank, MPI_Aint *size, int *unit, void *base),
                (handle, rank, size, unit, base), shared_query(win, rank, size, unit, base))
WF_WINDOW_ENTRY(Win_shared_query_c,
                (MPI_Win handle, int rank, MPI_Aint *size, MPI_Aint *unit, void *base),
                (handle, rank, size, unit, base), wf_mpi_shared_query(win, rank, size, unit, base))
