/*
 * import-MPI [FIRST-SEED [COUNT]]: imported datatypes against the host's pack and unpack. Hosts
 * have faults of their own (Open MPI takes a stride of -1 byte for no stride), so a plain list of
 * places decides: Weft must always agree with it, and the host nearly always.
 */
#include "import.h"

#include "check.h"
#include "generate.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_SPAN = 1 << 16, MARGIN = 1 << 12 };

static long comparisons, host_faults;

/* There are no windows here. */
int wf_host_raise(struct wf_mpi_win *win, int error)
{
    (void)win;
    return error;
}

static weft_type *imported(MPI_Datatype handle)
{
    struct wf_content *content;

    CHECK(wf_mpi_import(handle, NULL, &content) == MPI_SUCCESS);
    return content->type;
}

static void compare_bounds(MPI_Datatype handle, const weft_type *type)
{
    MPI_Count host_size, host_lower_bound, host_extent;
    int64_t size, lower_bound, extent;

    MPI_Type_size_x(handle, &host_size);
    MPI_Type_get_extent_x(handle, &host_lower_bound, &host_extent);
    weft_type_size(type, &size);
    weft_type_extent(type, &lower_bound, &extent);
    CHECK(size == host_size && lower_bound == host_lower_bound && extent == host_extent);
}

static int next_piece(int left)
{
    return between(1, between(0, 1) && left > 9 ? 9 : left);
}

/* Some items in memory, and their packed form. */
struct data {
    char *memory, *packed;
};

static struct data new_data(size_t span, int size)
{
    return (struct data){allocate(span), allocate((size_t)size)};
}

static bool same_data(struct data a, struct data b, size_t span, int size)
{
    return memcmp(a.memory, b.memory, span) == 0 && memcmp(a.packed, b.packed, (size_t)size) == 0;
}

static void free_data(struct data data)
{
    free(data.memory);
    free(data.packed);
}

static bool host_survives(const struct sample *sample)
{
#ifdef MPICH /* its pack divides by the size of a block */
    return !sample->has_empty_block;
#else
    return sample->size > 0;
#endif
}

/* Where blocks overlap they carry the same bytes, so the order of unpacking does not matter. */
static void compare_bytes(const struct sample *sample, int count)
{
    const weft_type *type = imported(sample->type);
    MPI_Aint first;
    size_t span = span_of(sample, count, &first);
    int size = count * sample->size;

    if (span > LARGEST_SPAN || size == 0)
        return;

    /* A host that misplaces bytes must not stray out of these. */
    size_t room = 3 * span + 2 * MARGIN;
    struct data source = new_data(room, 0), model = new_data(room, size),
                ours = new_data(room, size), host = new_data(room, size);
    first -= (MPI_Aint)(span + MARGIN);
    fill_random(source.memory + span + MARGIN, span);
    for (int i = 0; i < size; i++) {
        MPI_Aint at = place_of(sample, i) - first;

        model.memory[at] = model.packed[i] = source.memory[at];
    }

    void *from = origin_for(source.memory, first), *to = origin_for(ours.memory, first);
    for (int at = 0, n; at < size; at += n)
        CHECK(!weft_pack(from, count, type, at, ours.packed + at, n = next_piece(size - at)));
    for (int at = 0, n; at < size; at += n)
        CHECK(!weft_unpack(to, count, type, at, model.packed + at, n = next_piece(size - at)));
    CHECK(same_data(ours, model, room, size));

    if (host_survives(sample)) {
        MPI_Pack(from, count, sample->type, host.packed, size, (int[]){0}, MPI_COMM_SELF);
        if (memcmp(host.packed, ours.packed, (size_t)size) == 0)
            MPI_Unpack(host.packed, size, (int[]){0}, origin_for(host.memory, first), count,
                       sample->type, MPI_COMM_SELF);
        comparisons++;
        host_faults += !same_data(ours, host, room, size);
    }
    free_data(source), free_data(model), free_data(ours), free_data(host);
}

/* For a small type that a test has made. */
static void compare_and_free(MPI_Datatype handle)
{
    static char memory[1 << 16], ours[256], theirs[256];
    int size = 0;

    MPI_Type_commit(&handle);
    compare_bounds(handle, imported(handle));
    fill_random(memory, sizeof memory);
    MPI_Pack(memory, 2, handle, theirs, sizeof theirs, &size, MPI_COMM_SELF);
    CHECK(weft_pack(memory, 2, imported(handle), 0, ours, size) == WEFT_OK);
    CHECK(size > 0 && memcmp(ours, theirs, (size_t)size) == 0);
    MPI_Type_free(&handle);
}

static void check_missing(MPI_Datatype handle)
{
    MPI_Datatype parts[] = {handle, MPI_INT}, mixed;
    struct wf_content *content;

    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, parts, &mixed);
    MPI_Type_commit(&mixed);
    CHECK(wf_mpi_import(mixed, NULL, &content) == MPI_ERR_TYPE);
    CHECK(wf_mpi_import(handle, NULL, &content) == MPI_ERR_TYPE);
    MPI_Type_free(&mixed);
}

static void check_predefined(MPI_Datatype handle, weft_type *expected)
{
    MPI_Datatype strided;

    if (is_missing(handle)) {
        check_missing(handle);
        return;
    }
    CHECK(imported(handle) == expected);
    MPI_Type_vector(3, 2, 4, handle, &strided);
    compare_bounds(strided, imported(strided));
    MPI_Type_free(&strided);
}

static void test_predefined(void)
{
    const struct {
        MPI_Datatype handle;
        enum weft_basic basic;
    } pairs[] = {
        {MPI_PACKED, WEFT_BASIC_BYTE},
        {MPI_CHARACTER, WEFT_BASIC_CHAR},
        {MPI_SIGNED_CHAR, WEFT_BASIC_INT8},
        {MPI_UNSIGNED_SHORT, WEFT_BASIC_UINT16},
        {MPI_COUNT, WEFT_BASIC_INT64},
        {MPI_CXX_BOOL, WEFT_BASIC_BOOL},
        {MPI_CXX_LONG_DOUBLE_COMPLEX, WEFT_BASIC_LONG_DOUBLE_COMPLEX},
        {MPI_INTEGER, WEFT_BASIC_INT32},
        {MPI_INTEGER1, WEFT_BASIC_INT8},
        {MPI_INTEGER8, WEFT_BASIC_INT64},
        {MPI_LOGICAL, WEFT_BASIC_LOGICAL4},
        {MPI_REAL4, WEFT_BASIC_FLOAT},
        {MPI_COMPLEX16, WEFT_BASIC_DOUBLE_COMPLEX},
        {MPI_2INTEGER, WEFT_BASIC_2INT},
        {MPI_2DOUBLE_PRECISION, WEFT_BASIC_2DOUBLE},
        {MPI_LONG_DOUBLE_INT, WEFT_BASIC_LONG_DOUBLE_INT},
    };
    MPI_Datatype handle;

    for (int i = 0; i < COUNT(pairs); i++) {
        trying("predefined type %d", i);
        check_predefined(pairs[i].handle, weft_basic_types[pairs[i].basic]);
    }
    trying("f90 types");
    MPI_Type_create_f90_integer(4, &handle);
    check_predefined(handle, WEFT_TYPE(INT16));
    MPI_Type_create_f90_real(12, MPI_UNDEFINED, &handle);
    check_predefined(handle, WEFT_DOUBLE);
    MPI_Type_create_f90_complex(MPI_UNDEFINED, 30, &handle);
    check_predefined(handle, WEFT_TYPE(FLOAT_COMPLEX));
}

/* Open MPI keeps a type that its Fortran compiler lacks as an empty one, and builds on it. */
static void test_missing(void)
{
#if defined(OPEN_MPI) && !OMPI_HAVE_FORTRAN_REAL2
    extern struct ompi_predefined_datatype_t ompi_mpi_real2;

    trying("a predefined type that the MPI was built without");
    check_missing((MPI_Datatype)&ompi_mpi_real2);
#endif
}

static void test_markers(void)
{
#if defined(MPICH) || OMPI_MAJOR_VERSION == 4
#ifdef MPICH
    MPI_Datatype parts[] = {MPI_LB, MPI_INT, MPI_UB};
#else /* mpi.h hides them, but the library has them for old programs */
    extern struct ompi_predefined_datatype_t ompi_mpi_lb, ompi_mpi_ub;
    MPI_Datatype parts[] = {(MPI_Datatype)&ompi_mpi_lb, MPI_INT, (MPI_Datatype)&ompi_mpi_ub};
#endif
    MPI_Datatype marked, repeated;

    trying("MPI_LB and MPI_UB");
    MPI_Type_create_struct(3, (int[]){1, 2, 1}, (MPI_Aint[]){-3, 0, 22}, parts, &marked);
    MPI_Type_contiguous(3, marked, &repeated);
    compare_and_free(repeated);
    compare_and_free(marked);

    trying("structs that differ only in which marker they have");
    for (int i = 0; i < 2; i++) {
        MPI_Type_create_struct(2, (int[]){2, 1}, (MPI_Aint[]){0, 20},
                               (MPI_Datatype[]){MPI_INT, parts[2 * i]}, &marked);
        compare_bounds(marked, imported(marked));
        MPI_Type_free(&marked);
    }
#endif
}

static MPI_Datatype nest(int depth)
{
    MPI_Datatype type, outer;

    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    for (int i = 1; i < depth; i++, type = outer) {
        if (i % 3 == 0)
            MPI_Type_create_resized(type, 0, 16 + i, &outer);
        else
            MPI_Type_create_hindexed(1, (int[]){1}, (MPI_Aint[]){i % 5}, type, &outer);
        MPI_Type_free(&type);
    }
    return type;
}

static void test_depth(void)
{
    struct wf_content *content;
    MPI_Datatype too_deep = nest(1100);

    trying("deep nesting");
    compare_and_free(nest(1000));
    CHECK(wf_mpi_import(too_deep, NULL, &content) == MPI_ERR_TYPE);
    MPI_Type_free(&too_deep);
}

/* Equal recipes share one type, even after the first is freed, and unequal ones never do. */
static void test_sharing(void)
{
    MPI_Datatype handle;
    weft_type *first[2] = {NULL, NULL};

    trying("sharing by content");
    for (int i = 0; i < 10; i++) {
        MPI_Type_vector(5, 1, 3 + i % 2, MPI_DOUBLE, &handle);
        if (i < 2)
            first[i] = weft_type_retain(imported(handle));
        CHECK(imported(handle) == first[i % 2] && first[0] != first[1]);
        compare_and_free(handle);
    }
    weft_type_free(first[0]);
    weft_type_free(first[1]);
}

/* A long list is not kept after its first handle, but it is after its second. */
static void test_sharing_long_lists(void)
{
    enum { BLOCKS = 3000 };
    static int places[BLOCKS];
    weft_type *built[3];

    trying("sharing long lists");
    for (int i = 0; i < BLOCKS; i++)
        places[i] = 3 * i + i * i % 7 % 2;
    for (int i = 0; i < 3; i++) {
        MPI_Datatype handle;

        MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT, &handle);
        MPI_Type_commit(&handle);
        built[i] = weft_type_retain(imported(handle));
        compare_bounds(handle, built[i]);
        MPI_Type_free(&handle);
    }
    CHECK(built[0] != built[1] && built[1] == built[2]);
    for (int i = 0; i < 3; i++)
        weft_type_free(built[i]);
}

static size_t heap_after_distinct_types(int from, int to)
{
    for (int i = from; i < to; i++) {
        MPI_Datatype inner, outer;

        MPI_Type_vector(3, 1, 2 + i, MPI_INT, &inner);
        MPI_Type_contiguous(2, inner, &outer);
        MPI_Type_free(&inner);
        compare_bounds(outer, imported(outer));
        MPI_Type_free(&outer);
    }
    return mallinfo2().uordblks;
}

static void test_bounded(void)
{
    size_t warm = heap_after_distinct_types(0, 3000);

    trying("memory for short-lived types");
    CHECK(heap_after_distinct_types(3000, 23000) < warm + 200000);
}

/* Nested recipes, for a failure to show: each is its combiner's number, arguments and parts. */
static void describe(const struct wf_content *content, FILE *out)
{
    fputs(" (", out);
    for (size_t i = 0; i < content->length; i++) {
        if (i < content->length - content->parts)
            fprintf(out, i ? " %lld" : "%lld:", (long long)content->words[i]);
        else
            describe(wf_content_at(content->words[i]), out);
    }
    fputc(')', out);
}

static void test_seed(long seed)
{
    char text[1000] = "";
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    struct wf_content *content;

    trying("seed %ld", seed);
    seed_random((uint64_t)seed);

    struct sample sample = random_sample(4);
    CHECK(out && wf_mpi_import(sample.type, NULL, &content) == MPI_SUCCESS);
    describe(content, out);
    fclose(out);
    trying("seed %ld,%s", seed, text);
    compare_bounds(sample.type, content->type);
    compare_bytes(&sample, 1);
    compare_bytes(&sample, between(2, 5));
    free_sample(&sample);
}

int main(int argc, char **argv)
{
    long first = argc > 1 ? strtol(argv[1], NULL, 0) : 1;
    long count = argc > 2 ? strtol(argv[2], NULL, 0) : 3000;

    MPI_Init(&argc, &argv);
    test_predefined();
    test_missing();
    test_markers();
    test_sharing();
    test_sharing_long_lists();
    for (long seed = first; seed < first + count; seed++)
        test_seed(seed);
    printf("the host agrees in %ld of %ld comparisons\n", comparisons - host_faults, comparisons);
    CHECK(host_faults <= comparisons / 50);
    test_bounded();
    test_depth(); /* last: with this many handles, MPICH 4.0 packs contiguous types short */
    wf_content_purge();
    return MPI_Finalize();
}
