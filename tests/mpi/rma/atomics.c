/* Operations and predefined types reach Weft as the right ones. */
#include "rma.h"

#include <complex.h>

enum { ITEMS = 4, WIDEST = 32 };
enum { ARITHMETIC = 1, ORDER = 2, LOGIC = 4, BITS = 8, ALL = 15 };

/* Small enough for any product. The negative ones tell signed from unsigned. */
static const int old_values[ITEMS] = {3, 0, -2, 5}, new_values[ITEMS] = {6, 4, 7, 0};

/* Defines storing a value, and comparing two without their padding. */
#define KIND(name, type, value)                                                                    \
    static void store_##name(void *items, int i, int n)                                            \
    {                                                                                              \
        ((type *)items)[i] = (type)(value);                                                        \
    }                                                                                              \
    static bool equal_##name(const void *a, const void *b, int i)                                  \
    {                                                                                              \
        return ((const type *)a)[i] == ((const type *)b)[i];                                       \
    }

KIND(i8, int8_t, n)
KIND(i16, int16_t, n)
KIND(i32, int32_t, n)
KIND(i64, int64_t, n)
KIND(long, long, n)
KIND(bool, bool, n)
KIND(logical, int32_t, n != 0)
KIND(float, float, n)
KIND(double, double, n)
KIND(extended, long double, n)
KIND(cfloat, float complex, n + i * I)
KIND(cdouble, double complex, n + i * I)
KIND(cextended, long double complex, n + i * I)

struct kind {
    MPI_Datatype type;
    void (*store)(void *items, int i, int n);
    bool (*equal)(const void *a, const void *b, int i);
    int takes;
};

static void try_operation(const struct window *w, const struct kind *kind, MPI_Op op)
{
    _Alignas(WIDEST) char old[ITEMS * WIDEST] = "", operand[ITEMS * WIDEST] = "",
                                      seen[ITEMS * WIDEST];
    MPI_Datatype type = kind->type;

    for (int i = 0; i < ITEMS; i++) {
        kind->store(old, i, old_values[i]);
        kind->store(operand, i, new_values[i]);
    }
    MPI_Accumulate(old, ITEMS, type, last, 0, ITEMS, type, MPI_REPLACE, w->win);
    MPI_Get_accumulate(operand, ITEMS, type, seen, ITEMS, type, last, 0, ITEMS, type, op, w->win);
    MPI_Win_flush(last, w->win);
    for (int i = 0; i < ITEMS; i++)
        CHECK(kind->equal(seen, old, i));
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, seen, ITEMS, type, last, 0, ITEMS, type,
                       MPI_NO_OP, w->win);
    MPI_Win_flush(last, w->win);
    MPI_Reduce_local(operand, old, ITEMS, type, op);
    for (int i = 0; i < ITEMS; i++)
        CHECK(kind->equal(seen, old, i));
}

/* The hosts' own reductions are no reference here: some compare these types as signed. */
static void try_unsigned_order(const struct window *w)
{
    const MPI_Datatype types[] = {MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED,
                                  MPI_UNSIGNED_LONG, MPI_UINT64_T};
    const uint64_t zero = 0, largest = UINT64_MAX;

    for (int i = 0; i < COUNT(types); i++) {
        uint64_t after_max = 0, after_min = 0;

        trying("order of unsigned type %d", i);
        MPI_Accumulate(&zero, 1, types[i], last, 0, 1, types[i], MPI_REPLACE, w->win);
        MPI_Accumulate(&largest, 1, types[i], last, 0, 1, types[i], MPI_MAX, w->win);
        MPI_Fetch_and_op(&zero, &after_max, types[i], last, 0, MPI_MIN, w->win);
        MPI_Fetch_and_op(NULL, &after_min, types[i], last, 0, MPI_NO_OP, w->win);
        MPI_Win_flush(last, w->win);
        CHECK(after_max != 0 && after_min == 0);
    }
}

static void try_missing(const struct window *w, MPI_Datatype type)
{
    const char data[WIDEST] = "";

    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Put(data, 1, type, last, 0, 1, type, w->win)) == MPI_ERR_TYPE);
    CHECK(MPI_Accumulate(data, 1, type, last, 0, 1, type, MPI_REPLACE, w->win) != MPI_SUCCESS);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_ARE_FATAL);
}

void test_every_operation(void)
{
#define AS(name) store_##name, equal_##name
    const struct kind kinds[] = {
        {MPI_SIGNED_CHAR, AS(i8), ALL},
        {MPI_SHORT, AS(i16), ALL},
        {MPI_INT, AS(i32), ALL},
        {MPI_LONG, AS(long), ALL},
        {MPI_LONG_LONG, AS(i64), ALL},
        {MPI_UNSIGNED, AS(i32), ARITHMETIC | LOGIC | BITS},
        {MPI_UINT64_T, AS(i64), ARITHMETIC | LOGIC | BITS},
        {MPI_INTEGER, AS(i32), ARITHMETIC | ORDER | BITS},
        {MPI_INTEGER8, AS(i64), ARITHMETIC | ORDER | BITS},
        {MPI_BYTE, AS(i8), BITS},
        {MPI_C_BOOL, AS(bool), LOGIC},
        {MPI_LOGICAL, AS(logical), LOGIC},
        {MPI_FLOAT, AS(float), ARITHMETIC | ORDER},
        {MPI_REAL, AS(float), ARITHMETIC | ORDER},
        {MPI_DOUBLE, AS(double), ARITHMETIC | ORDER},
        {MPI_DOUBLE_PRECISION, AS(double), ARITHMETIC | ORDER},
        {MPI_LONG_DOUBLE, AS(extended), ARITHMETIC | ORDER},
        {MPI_COMPLEX, AS(cfloat), ARITHMETIC},
        {MPI_C_DOUBLE_COMPLEX, AS(cdouble), ARITHMETIC},
        {MPI_C_LONG_DOUBLE_COMPLEX, AS(cextended), ARITHMETIC},
    };
    const struct {
        MPI_Op op;
        int group;
    } ops[] = {{MPI_SUM, ARITHMETIC}, {MPI_PROD, ARITHMETIC}, {MPI_MIN, ORDER},  {MPI_MAX, ORDER},
               {MPI_LAND, LOGIC},     {MPI_LOR, LOGIC},       {MPI_LXOR, LOGIC}, {MPI_BAND, BITS},
               {MPI_BOR, BITS},       {MPI_BXOR, BITS}};
    struct window w = open_window(ALLOCATED, ITEMS * WIDEST);

    MPI_Win_lock_all(0, w.win);
    for (int k = 0; rank == 0 && k < COUNT(kinds); k++)
        for (int o = 0; o < COUNT(ops); o++) {
            trying("kind %d, operation %d", k, o);
            if (is_missing(kinds[k].type))
                try_missing(&w, kinds[k].type);
            else if (kinds[k].takes & ops[o].group)
                try_operation(&w, &kinds[k], ops[o].op);
        }
    if (rank == 0)
        try_unsigned_order(&w);
    MPI_Win_unlock_all(w.win);
    close_window(&w);
}

/* Each rank offers a value that grows with its rank, one that shrinks, and a tie. */
#define PAIRS(name, value_type, index_type)                                                        \
    static void name(const struct window *w, MPI_Datatype type, MPI_Op op)                         \
    {                                                                                              \
        struct {                                                                                   \
            value_type value;                                                                      \
            index_type index;                                                                      \
        } *at = w->base, mine[] = {{rank, rank}, {-rank, rank}, {1, rank}};                        \
        int most = op == MPI_MAXLOC;                                                               \
                                                                                                   \
        trying(#name ", MAXLOC %d", most);                                                         \
        for (int i = 0; i < 3; i++)                                                                \
            at[i].value = most ? -99 : 99, at[i].index = 99;                                       \
        MPI_Win_fence(0, w->win);                                                                  \
        MPI_Accumulate(mine, 3, type, last, 0, 3, type, op, w->win);                               \
        MPI_Win_fence(0, w->win);                                                                  \
        if (rank != last)                                                                          \
            return;                                                                                \
        CHECK(at[0].value == most * last && at[0].index == most * last);                           \
        CHECK(at[1].value == -!most * last && at[1].index == !most * last);                        \
        CHECK(at[2].value == 1 && at[2].index == 0);                                               \
    }

PAIRS(short_pairs, short, int)
PAIRS(int_pairs, int, int)
PAIRS(long_pairs, long, int)
PAIRS(float_pairs, float, int)
PAIRS(double_pairs, double, int)
PAIRS(extended_pairs, long double, int)
PAIRS(real_pairs, float, float)
PAIRS(double_precision_pairs, double, double)

void test_pairs(void)
{
    struct window w = open_window(CREATED, 3 * WIDEST);

    for (int i = 0; i < 2; i++) {
        MPI_Op op = i ? MPI_MAXLOC : MPI_MINLOC;

        short_pairs(&w, MPI_SHORT_INT, op);
        int_pairs(&w, MPI_2INT, op);
        long_pairs(&w, MPI_LONG_INT, op);
        float_pairs(&w, MPI_FLOAT_INT, op);
        double_pairs(&w, MPI_DOUBLE_INT, op);
        extended_pairs(&w, MPI_LONG_DOUBLE_INT, op);
        if (is_missing(MPI_INTEGER))
            continue;
        int_pairs(&w, MPI_2INTEGER, op);
        real_pairs(&w, MPI_2REAL, op);
        double_precision_pairs(&w, MPI_2DOUBLE_PRECISION, op);
    }
    close_window(&w);
}

/* One counter goes up by compare-and-swap and one by addition. A step changes both halves. */
static void advance_counters(const struct window *w, int steps, int64_t step)
{
    int64_t guess = 0, seen;

    for (int done = 0; done < steps;) {
        int64_t wanted = guess + step;

        MPI_Compare_and_swap(&wanted, &guess, &seen, MPI_INT64_T, last, w->at[last], w->win);
        MPI_Win_flush(last, w->win);
        done += seen == guess;
        guess = seen == guess ? wanted : seen;
    }
    for (int i = 0; i < steps; i++) {
        MPI_Fetch_and_op(&step, &seen, MPI_INT64_T, last, w->at[last] + 8, MPI_SUM, w->win);
        MPI_Win_flush(last, w->win);
        CHECK(seen % step == 0 && seen >= i * step);
    }
}

void test_counters(void)
{
    const int64_t step = (INT64_C(1) << 32) + 1, steps = 20, total = step * steps * ranks;

    for (int flavor = 0; flavor < FLAVORS; flavor++) {
        struct window w = open_window(flavor, 2 * sizeof(int64_t));
        int64_t *counters = w.base, upper_half_wrong = total + (INT64_C(1) << 40), seen;

        MPI_Win_lock_all(0, w.win);
        advance_counters(&w, (int)steps, step);
        settle(&w);
        MPI_Compare_and_swap(&step, &upper_half_wrong, &seen, MPI_INT64_T, last, w.at[last], w.win);
        settle(&w);
        CHECK(seen == total && (rank != last || (counters[0] == total && counters[1] == total)));
        MPI_Win_unlock_all(w.win);
        close_window(&w);
    }
}
