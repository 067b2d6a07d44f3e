#include "generate.h"

#include "check.h"

#include <stdlib.h>

enum { MOST = 4, LARGE_PART = 600 };

/* Calls a constructor's large-count form half of the time, where there is one. */
#if MPI_VERSION >= 4
#define EITHER(name, plain, large) (between(0, 1) ? name plain : name##_c large)
#else
#define EITHER(name, plain, large) (name plain)
#endif
#define ANY(name, arguments) EITHER(name, arguments, arguments)

/* The same numbers in each width. */
struct list {
    int i[MOST];
    MPI_Aint a[MOST];
    MPI_Count c[MOST];
};

static uint64_t state;

void seed_random(uint64_t seed)
{
    state = seed * 0x9e3779b97f4a7c15U;
}

int between(int least, int most)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return least + (int)((state >> 33) % (uint64_t)(most - least + 1));
}

void fill_random(void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)between(0, 255);
}

static void set(struct list *list, int index, int value)
{
    list->c[index] = list->a[index] = list->i[index] = value;
}

static struct list random_list(int least, int most)
{
    struct list list;

    for (int i = 0; i < MOST; i++)
        set(&list, i, between(least, most));
    return list;
}

static int random_count(void)
{
    return between(0, 15) ? between(1, MOST) : 0;
}

/* No _Bool or long double: MPICH packs them by value, which random bytes do not survive. */
static struct sample predefined(void)
{
    const MPI_Datatype types[] = {
        MPI_BYTE,    MPI_CHAR,      MPI_SHORT,           MPI_INT,
        MPI_DOUBLE,  MPI_FLOAT,     MPI_UINT64_T,        MPI_INT8_T,
        MPI_WCHAR,   MPI_2INT,      MPI_SHORT_INT,       MPI_DOUBLE_INT,
        MPI_INTEGER, MPI_CHARACTER, MPI_DOUBLE_COMPLEX,  MPI_LOGICAL,
        MPI_2REAL,   MPI_REAL8,     MPI_C_FLOAT_COMPLEX,
    };
    struct sample sample = {.type = types[between(0, COUNT(types) - 1)]};

    if (is_missing(sample.type))
        sample.type = MPI_FLOAT;
    MPI_Type_size(sample.type, &sample.size);
    sample.places = allocate((size_t)sample.size * sizeof *sample.places);
    for (int i = 0; i < sample.size; i++)
        sample.places[i] = sample.type == MPI_SHORT_INT && i >= 2 ? i + 2 : i;
    return sample;
}

MPI_Aint place_of(const struct sample *sample, int index)
{
    return index / sample->size * sample->extent + sample->places[index % sample->size];
}

static void append(struct sample *sample, const struct sample *old, int length, MPI_Aint place)
{
    int more = length * old->size;
    MPI_Aint *places = realloc(sample->places, (size_t)(sample->size + more + 1) * sizeof *places);

    CHECK(places);
    sample->places = places;
    sample->has_empty_block |= old->has_empty_block || more == 0;
    for (int i = 0; i < more; i++)
        places[sample->size++] = place + place_of(old, i);
}

void free_sample(struct sample *sample)
{
    int combiner;
#if MPI_VERSION >= 4
    MPI_Count n;
    MPI_Type_get_envelope_c(sample->type, &n, &n, &n, &n, &combiner);
#else
    int n;
    MPI_Type_get_envelope(sample->type, &n, &n, &n, &combiner);
#endif
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&sample->type);
    free(sample->places);
}

static struct sample build(int depth);

static void structure(int depth, struct sample *new)
{
    struct list lengths = random_list(0, 3), places = random_list(-60, 120);
    struct sample parts[MOST];
    MPI_Datatype types[MOST];
    int count = random_count();

    for (int i = 0; i < count; i++) {
        parts[i] = build(depth - 1);
        types[i] = parts[i].type;
        append(new, &parts[i], lengths.i[i], places.a[i]);
    }
    EITHER(MPI_Type_create_struct, (count, lengths.i, places.a, types, &new->type),
           (count, lengths.c, places.c, types, &new->type));
    for (int i = 0; i < count; i++)
        free_sample(&parts[i]);
}

/* `chosen` has, for each dimension, a bit for each index that is taken. */
static void append_array(struct sample *new, const struct sample *old, int n, const int *sizes,
                         const int *chosen, int order)
{
    int cells = 1;

    for (int i = 0; i < n; i++)
        cells *= sizes[i];
    for (int cell = 0; cell < cells; cell++) {
        bool taken = true;

        for (int i = 0, rest = cell; i < n; i++) {
            int dimension = order == MPI_ORDER_C ? n - 1 - i : i;

            taken &= chosen[dimension] >> rest % sizes[dimension] & 1;
            rest /= sizes[dimension];
        }
        if (taken)
            append(new, old, 1, cell * old->extent);
    }
}

static int random_order(void)
{
    return between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
}

static void subarray(const struct sample *old, struct sample *new)
{
    struct list sizes = random_list(1, 4), parts = sizes, starts = sizes;
    int n = between(1, 3), order = random_order(), chosen[MOST];

    for (int i = 0; i < n; i++) {
        set(&parts, i, between(1, sizes.i[i]));
        set(&starts, i, between(0, sizes.i[i] - parts.i[i]));
        chosen[i] = ((1 << parts.i[i]) - 1) << starts.i[i];
    }
    append_array(new, old, n, sizes.i, chosen, order);
    EITHER(MPI_Type_create_subarray, (n, sizes.i, parts.i, starts.i, order, old->type, &new->type),
           (n, sizes.c, parts.c, starts.c, order, old->type, &new->type));
}

static void darray(const struct sample *old, struct sample *new)
{
    const int choices[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct list sizes = random_list(4, 7);
    int n = between(1, 2), order = random_order(), ranks = 1, rank = 0;
    int kinds[MOST], blocks[MOST], grid[MOST], chosen[MOST] = {0};

    for (int i = 0; i < n; i++) {
        kinds[i] = choices[between(0, 2)];
        grid[i] = kinds[i] == MPI_DISTRIBUTE_NONE ? 1 : between(1, 2);

        bool cyclic = kinds[i] == MPI_DISTRIBUTE_CYCLIC;
        int block = cyclic ? between(1, 3) : (sizes.i[i] + grid[i] - 1) / grid[i];
        int mine = between(0, grid[i] - 1);
        blocks[i] = cyclic && block > 1 ? block : MPI_DISTRIBUTE_DFLT_DARG;
        for (int index = 0; index < sizes.i[i]; index++)
            chosen[i] |= (index / block % grid[i] == mine) << index;
        rank = rank * grid[i] + mine;
        ranks *= grid[i];
    }
    append_array(new, old, n, sizes.i, chosen, order);
    EITHER(MPI_Type_create_darray,
           (ranks, rank, n, sizes.i, kinds, blocks, grid, order, old->type, &new->type),
           (ranks, rank, n, sizes.c, kinds, blocks, grid, order, old->type, &new->type));
}

static void vector(const struct sample *old, struct sample *new)
{
    int count = random_count(), length = random_count(), kind = between(0, 2);
    int stride = kind == 0 ? length : kind == 1 ? between(-8, 16) : between(-60, 120);

    for (int i = 0; i < count; i++)
        append(new, old, length, i * stride * (kind == 2 ? 1 : old->extent));
    if (kind == 0)
        ANY(MPI_Type_contiguous, (count * length, old->type, &new->type));
    else if (kind == 1)
        ANY(MPI_Type_vector, (count, length, stride, old->type, &new->type));
    else
        ANY(MPI_Type_create_hvector, (count, length, stride, old->type, &new->type));
}

static void indexed(const struct sample *old, struct sample *new)
{
    bool in_bytes = between(0, 1), same = between(0, 1);
    int count = random_count(), length = random_count();
    struct list lengths = same ? random_list(length, length) : random_list(0, 3);
    struct list at = in_bytes ? random_list(-60, 120) : random_list(-8, 16);
    MPI_Datatype part = old->type, *type = &new->type;

    for (int i = 0; i < count; i++)
        append(new, old, lengths.i[i], at.a[i] * (in_bytes ? 1 : old->extent));
    if (in_bytes && same)
        EITHER(MPI_Type_create_hindexed_block, (count, length, at.a, part, type),
               (count, length, at.c, part, type));
    else if (in_bytes)
        EITHER(MPI_Type_create_hindexed, (count, lengths.i, at.a, part, type),
               (count, lengths.c, at.c, part, type));
    else if (same)
        EITHER(MPI_Type_create_indexed_block, (count, length, at.i, part, type),
               (count, length, at.c, part, type));
    else
        EITHER(MPI_Type_indexed, (count, lengths.i, at.i, part, type),
               (count, lengths.c, at.c, part, type));
}

static void resized_or_same(const struct sample *old, struct sample *new)
{
    int lower_bound = between(-60, 120), extent = between(-60, 120);

    append(new, old, 1, 0);
    if (between(0, 2))
        ANY(MPI_Type_create_resized, (old->type, lower_bound, extent, &new->type));
    else
        MPI_Type_dup(old->type, &new->type);
}

static void derive(int depth, struct sample *new)
{
    void (*const ways[])(const struct sample *, struct sample *) = {
        resized_or_same, vector, vector, indexed, indexed, subarray, darray};
    struct sample old = build(between(0, 3) ? depth - 1 : 0);

    /* Open MPI refuses arrays of nothing. */
    ways[between(0, old.size > LARGE_PART ? 0 : COUNT(ways) - (old.size ? 1 : 3))](&old, new);
    free_sample(&old);
}

static struct sample build(int depth)
{
    struct sample sample = {0};
    MPI_Aint lower_bound;

    if (depth == 0)
        sample = predefined();
    else if (between(0, 5) == 0)
        structure(depth, &sample);
    else
        derive(depth, &sample);
    MPI_Type_get_extent(sample.type, &lower_bound, &sample.extent);
    return sample;
}

struct sample random_sample(int depth)
{
    struct sample sample = build(between(1, depth));

    MPI_Type_commit(&sample.type);
    return sample;
}

size_t span_of(const struct sample *sample, int count, MPI_Aint *first)
{
    MPI_Aint end = 0;

    *first = 0;
    for (int i = 0; i < count * sample->size; i++) {
        MPI_Aint place = place_of(sample, i);

        *first = i == 0 || place < *first ? place : *first;
        end = i == 0 || place >= end ? place + 1 : end;
    }
    return (size_t)(end - *first);
}
