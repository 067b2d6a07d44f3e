/*
 * PETSc's star forests, for -sf_type window: broadcasts and reductions over an irregular graph, on
 * a predefined and a derived unit.
 */
#include <petscsf.h>

enum { ROOTS = 300, LEAVES = 2 * ROOTS, WIDEST = 3, ROUNDS = 3 };

static PetscMPIInt rank, ranks;

/* Every root gets leaves, since 7 and ROOTS have no common factor. */
static PetscSFNode root_of(PetscMPIInt owner, PetscInt leaf)
{
    return (PetscSFNode){(owner + leaf % 5 + leaf / ROOTS) % ranks, leaf * 7 % ROOTS};
}

static PetscInt stamp(PetscInt owner, PetscInt index, PetscInt round)
{
    return 100000 * owner + 10 * index + round;
}

#define EXPECT(got, want)                                                                          \
    PetscCheck((got) == (want), PETSC_COMM_SELF, PETSC_ERR_PLIB, #got " is %g, not %g",            \
               (double)(got), (double)(want))

static PetscInt roots[ROOTS * WIDEST], leaves[LEAVES * WIDEST], sums[ROOTS * WIDEST];

/* The barriers are for the dynamic flavour with locks, where PETSc leaves that to the program. */
static PetscErrorCode exchange(PetscSF forest, MPI_Datatype unit, PetscInt width, PetscInt round)
{
    for (PetscInt i = 0; i < ROOTS * width; i++)
        roots[i] = sums[i] = stamp(rank, i, round);
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    PetscCall(PetscSFBcastBegin(forest, unit, roots, leaves, MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(forest, unit, roots, leaves, MPI_REPLACE));
    for (PetscInt i = 0; i < LEAVES * width; i++) {
        const PetscSFNode root = root_of(rank, i / width);

        EXPECT(leaves[i], stamp(root.rank, root.index * width + i % width, round));
        leaves[i] = stamp(rank, i, round);
    }
    for (PetscMPIInt owner = 0; owner < ranks; owner++)
        for (PetscInt i = 0; i < LEAVES * width; i++) {
            const PetscSFNode root = root_of(owner, i / width);

            if (root.rank == rank)
                sums[root.index * width + i % width] += stamp(owner, i, round);
        }
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    PetscCall(PetscSFReduceBegin(forest, unit, leaves, roots, MPI_SUM));
    PetscCall(PetscSFReduceEnd(forest, unit, leaves, roots, MPI_SUM));
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    for (PetscInt i = 0; i < ROOTS * width; i++)
        EXPECT(roots[i], sums[i]);
    return 0;
}

/* Unless the arrays are persistent, PETSc with locks detaches them while others still need them. */
static PetscErrorCode exchange_often(PetscSF forest, MPI_Datatype unit, PetscInt width)
{
#if PETSC_VERSION_GE(3, 23, 0)
    PetscSFWindowSyncType sync;

    PetscCall(PetscSFWindowGetSyncType(forest, &sync));
    if (sync == PETSCSF_WINDOW_SYNC_LOCK)
        PetscCall(PetscSFRegisterPersistent(forest, unit, roots, leaves));
#endif
    for (PetscInt round = 0; round < ROUNDS; round++)
        PetscCall(exchange(forest, unit, width, round));
#if PETSC_VERSION_GE(3, 23, 0)
    if (sync == PETSCSF_WINDOW_SYNC_LOCK)
        PetscCall(PetscSFDeregisterPersistent(forest, unit, roots, leaves));
#endif
    return 0;
}

static PetscErrorCode use_forest(void)
{
    static PetscSFNode graph[LEAVES];
    MPI_Datatype wide;
    PetscBool is_window;
    PetscSF forest;

    for (PetscInt leaf = 0; leaf < LEAVES; leaf++)
        graph[leaf] = root_of(rank, leaf);
    PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &forest));
    PetscCall(PetscSFSetFromOptions(forest));
    PetscCall(PetscObjectTypeCompare((PetscObject)forest, PETSCSFWINDOW, &is_window));
    EXPECT(is_window, PETSC_TRUE);
    PetscCall(
        PetscSFSetGraph(forest, ROOTS, LEAVES, NULL, PETSC_COPY_VALUES, graph, PETSC_COPY_VALUES));
    PetscCallMPI(MPI_Type_contiguous(WIDEST, MPIU_INT, &wide));
    PetscCallMPI(MPI_Type_commit(&wide));
    PetscCall(PetscSFSetUp(forest));
    PetscCall(exchange_often(forest, MPIU_INT, 1));
    PetscCall(exchange_often(forest, wide, WIDEST));
    PetscCall(PetscSFDestroy(&forest));
    PetscCallMPI(MPI_Type_free(&wide));
    return 0;
}

int main(int argc, char **argv)
{
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(use_forest());
    PetscCall(PetscFinalize());
    if (rank == 0)
        puts("all correct");
    return 0;
}
