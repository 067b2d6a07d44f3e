/*
 * Each rank puts two fields of an array of structs into its neighbour's window, gets them back, and
 * checks both. The field between them is a hole in the datatype, so it stays as it was. No MPI is
 * linked: any PMIx launcher starts the ranks, and without one the program runs alone.
 *
 *   cc structs.c $(pkg-config --cflags --libs weft) -o structs && mpirun -n 2 ./structs
 */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

enum { COUNT = 16384, UNTOUCHED = -1 };

struct particle {
    double mass;
    int owner; /* not sent */
    int id;
    double scratch; /* not sent */
};

static void check(int status)
{
    if (status != WEFT_OK) {
        fprintf(stderr, "structs: %s\n", weft_last_error());
        exit(EXIT_FAILURE);
    }
}

static weft_type *particle_type(void)
{
    const int64_t lengths[] = {1, 1};
    const int64_t offsets[] = {offsetof(struct particle, mass), offsetof(struct particle, id)};
    weft_type *types[] = {WEFT_DOUBLE, WEFT_INT}, *fields, *type;

    check(weft_type_struct(2, lengths, offsets, types, &fields));
    check(weft_type_resized(fields, 0, sizeof(struct particle), &type));
    check(weft_type_commit(type));
    weft_type_free(fields);
    return type;
}

/* The particles that do not hold what `sender` sent, or whose holes have changed. */
static int count_wrong(const struct particle *particles, int sender)
{
    int wrong = 0;

    for (int i = 0; i < COUNT; i++)
        wrong += particles[i].mass != sender + 0.5 || particles[i].id != i ||
                 particles[i].owner != UNTOUCHED || particles[i].scratch != UNTOUCHED;
    return wrong;
}

int main(void)
{
    static struct particle mine[COUNT], fetched[COUNT];
    weft_type *type = particle_type();
    struct particle *window;
    weft_team *world;
    weft_win *win;
    void *base;
    int rank, size, wrong;

    check(weft_init(NULL));
    check(weft_team_world(&world));
    rank = weft_team_rank(world);
    size = weft_team_size(world);
    check(weft_win_allocate(world, sizeof mine, sizeof *mine, NULL, &base, &win));
    window = base;
    for (int i = 0; i < COUNT; i++) {
        mine[i] = (struct particle){.mass = rank + 0.5, .owner = rank, .id = i};
        window[i] = fetched[i] = (struct particle){.owner = UNTOUCHED, .scratch = UNTOUCHED};
    }

    check(weft_win_fence(win, 0));
    check(weft_put(win, mine, COUNT, type, (rank + 1) % size, 0, COUNT, type));
    check(weft_win_fence(win, 0));
    check(weft_get(win, fetched, COUNT, type, (rank + 1) % size, 0, COUNT, type));
    check(weft_win_fence(win, WEFT_MODE_NOSUCCEED));

    wrong = count_wrong(window, (rank + size - 1) % size) + count_wrong(fetched, rank);
    printf("rank %d of %d: %d particles put and fetched, %d wrong\n", rank, size, COUNT, wrong);

    check(weft_win_free(win));
    check(weft_team_free(world));
    weft_type_free(type);
    check(weft_finalize());
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
