/* A PMPI tool. It counts two calls that profiled.c makes, and many that only Weft would. */
#include <mpi.h>
#include <stdio.h>

static int creations, puts_made, others;

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own */
#define COUNTED(counter, name, parameters, arguments)                                              \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        (counter)++;                                                                               \
        return PMPI_##name arguments;                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

COUNTED(creations, Win_create, (void *a, MPI_Aint b, int c, MPI_Info d, MPI_Comm e, MPI_Win *f),
        (a, b, c, d, e, f))
COUNTED(puts_made, Put,
        (const void *a, int b, MPI_Datatype c, int d, MPI_Aint e, int f, MPI_Datatype g, MPI_Win h),
        (a, b, c, d, e, f, g, h))
COUNTED(others, Comm_dup, (MPI_Comm a, MPI_Comm *b), (a, b))
COUNTED(others, Comm_size, (MPI_Comm a, int *b), (a, b))
COUNTED(others, Test, (MPI_Request * a, int *b, MPI_Status *c), (a, b, c))
COUNTED(others, Wait, (MPI_Request * a, MPI_Status *b), (a, b))
COUNTED(others, Type_set_attr, (MPI_Datatype a, int b, void *c), (a, b, c))
COUNTED(others, Win_allocate_shared,
        (MPI_Aint a, int b, MPI_Info c, MPI_Comm d, void *e, MPI_Win *f), (a, b, c, d, e, f))
COUNTED(others, Iallreduce,
        (const void *a, void *b, int c, MPI_Datatype d, MPI_Op e, MPI_Comm f, MPI_Request *g),
        (a, b, c, d, e, f, g))

int MPI_Finalize(void)
{
    printf("profile: %d creations, %d puts, %d others\n", creations, puts_made, others);
    fflush(stdout);
    return PMPI_Finalize();
}
