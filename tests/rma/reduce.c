/* Every operation on every type that takes it, through each of the atomic calls. */
#include "element.h"

#include <inttypes.h>

enum call { ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP };
enum { WIDEST = 32, MOST = 9001, BYTES = 2 * MOST * WIDEST + WIDEST };

/* `count` elements `stride` apart, among bytes that must not change. */
struct array {
    const struct element *element;
    int64_t count, stride, bytes;
    char *data;
    weft_type *type;
    int64_t type_count;
};

static struct array array_new(const struct element *element, int64_t count, int64_t stride)
{
    struct array array = {element,
                          count,
                          stride,
                          count * stride * element_extent(element) + 8,
                          .type = weft_basic_types[element->basic],
                          .type_count = count};

    array.data = allocate(array.bytes);
    fill(array.data, array.bytes, (uint64_t)stride);
    if (stride > 1) {
        OK(weft_type_vector(count, 1, stride, array.type, &array.type));
        OK(weft_type_commit(array.type));
        array.type_count = 1;
    }
    return array;
}

static char *item(const struct array *array, int64_t index)
{
    return array->data + index * array->stride * element_extent(array->element);
}

static void array_free(struct array *array)
{
    weft_type_free(array->type);
    free(array->data);
}

static void array_check(struct array *got, struct array *want)
{
    for (int64_t i = 0; i < got->count; i++)
        element_tidy(got->element, item(got, i));
    SAME(got->data, want->data, got->bytes);
}

struct form {
    enum call call;
    int64_t count;
    int origin_stride, target_stride, result_stride;
    int offset; /* of the target, in bytes */
};

static void try_one(const struct window *window, const struct element *element, enum weft_op op,
                    const struct form *form)
{
    static uint64_t random;
    const int rank = next_rank();
    const int64_t count = form->count, disp = byte_at(window, rank, form->offset);
    struct array origin = array_new(element, count, form->origin_stride);
    struct array target = array_new(element, count, form->target_stride);
    struct array want_target = array_new(element, count, form->target_stride);
    struct array result = array_new(element, count, form->result_stride);
    struct array want_result = array_new(element, count, form->result_stride);

    note("%s on %" PRId64 " of %s, call %d, target stride %d", op_names[op], count, element->name,
         form->call, form->target_stride);
    for (int64_t i = 0; i < count; i++) {
        const struct value old = element_random(element, &random);
        const struct value operand = element_random(element, &random);

        element_store(element, old, item(&target, i));
        element_store(element, old, item(&want_result, i));
        element_store(element, operand, item(&origin, i));
        element_store(element, element_reduce(element->family, op, old, operand),
                      item(&want_target, i));
    }
    OK(weft_put(window->win, target.data, target.bytes, WEFT_BYTE, rank, disp, target.bytes,
                WEFT_BYTE));
    OK(weft_win_flush(window->win, rank));
    if (form->call == ACCUMULATE)
        OK(weft_accumulate(window->win, origin.data, origin.type_count, origin.type, rank, disp,
                           target.type_count, target.type, op));
    else if (form->call == FETCH_AND_OP)
        OK(weft_fetch_and_op(window->win, origin.data, result.data, origin.type, rank, disp, op));
    else if (op == WEFT_OP_NO_OP)
        OK(weft_get_accumulate(window->win, NULL, 0, NULL, result.data, result.type_count,
                               result.type, rank, disp, target.type_count, target.type, op));
    else
        OK(weft_get_accumulate(window->win, origin.data, origin.type_count, origin.type,
                               result.data, result.type_count, result.type, rank, disp,
                               target.type_count, target.type, op));
    OK(weft_win_flush(window->win, rank));
    if (form->call != ACCUMULATE)
        array_check(&result, &want_result);
    OK(weft_get(window->win, target.data, target.bytes, WEFT_BYTE, rank, disp, target.bytes,
                WEFT_BYTE));
    OK(weft_win_flush(window->win, rank));
    array_check(&target, &want_target);
    array_free(&origin);
    array_free(&target);
    array_free(&want_target);
    array_free(&result);
    array_free(&want_result);
}

/* Tries one in `thinning` of the combinations of type, operation in `ops`, and form. */
static void try_all(const char *const *hints, unsigned ops, const struct form *forms, int count,
                    int64_t thinning)
{
    struct window window = window_open(BYTES, hints);
    uint64_t random = (uint64_t)me * FLAVORS + flavor;

    thinning = (thinning * 100 + scaled(100) - 1) / scaled(100);
    OK(weft_win_lock_all(window.win, 0));
    for (int type = 0; type < element_count; type++)
        for (enum weft_op op = 0; op <= WEFT_OP_MAXLOC; op++)
            for (const struct form *form = forms; form < forms + count; form++)
                if (ops >> op & 1 && element_takes(&elements[type], op) &&
                    (op != WEFT_OP_NO_OP || form->call != ACCUMULATE) &&
                    random_below(&random, thinning) == 0)
                    try_one(&window, &elements[type], op, form);
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
}

static const struct form single[] = {{FETCH_AND_OP, 1, 1, 1, 1, 0}, {ACCUMULATE, 1, 1, 1, 1, 0}};

static void single_elements(void)
{
    try_all(NULL, ~0U, single, COUNT(single), flavor == ALLOCATED ? 1 : 4);
}

static void arrays(void)
{
    static const struct form forms[] = {
        {ACCUMULATE, 67, 1, 1, 1, 0},
        {GET_ACCUMULATE, 7, 3, 2, 4, 0},
        {GET_ACCUMULATE, 35, 1, 1, 1, 3},
    };

    try_all(NULL, ~0U, forms, COUNT(forms), flavor == CREATED ? 1 : 4);
}

/* Long enough that a chunk would end inside an element. */
static void long_arrays(void)
{
    static const struct form forms[] = {
        {ACCUMULATE, MOST, 2, 1, 1, 0},
        {GET_ACCUMULATE, MOST, 1, 2, 1, 0},
    };
    const unsigned ops = 1U << WEFT_OP_REPLACE | 1U << WEFT_OP_SUM | 1U << WEFT_OP_MAXLOC;

    try_all(NULL, ops, forms, COUNT(forms), 8);
}

/* With these hints a provider's own atomics may be used. */
static void single_elements_with_hints(void)
{
    try_all(HINTS("acc_single_intrinsic", "true"), ~0U, single, COUNT(single), 2);
    try_all(HINTS("acc_single_intrinsic", "true", "accumulate_ops", "same_op"), ~0U, single,
            COUNT(single), flavor == ALLOCATED ? 1 : 4);
    try_all(HINTS("acc_single_intrinsic", "true", "which_accumulate_ops", "sum,replace,no_op"),
            1U << WEFT_OP_SUM | 1U << WEFT_OP_REPLACE | 1U << WEFT_OP_NO_OP, single, COUNT(single),
            2);
}

/* A mismatch in any one byte swaps nothing. */
static void try_swaps(const char *const *hints)
{
    struct window window = window_open(WIDEST, hints);
    const int rank = next_rank();
    const int64_t disp = byte_at(&window, rank, 0);

    OK(weft_win_lock(window.win, WEFT_LOCK_SHARED, rank, 0));
    for (const struct element *element = elements; element < elements + element_count; element++) {
        const int size = element->first.size;
        _Alignas(16) char held[WIDEST], got[WIDEST], compare[WIDEST], result[WIDEST];
        _Alignas(16) char fresh[WIDEST] = {1};

        if (element->family < BITS || element->family > INTEGER)
            continue;
        note("%s", element->name);
        fill(held, sizeof held, (uint64_t)size);
        if (element->family == LOGICAL)
            memset(held, 0, (size_t)size);
        OK(weft_put(window.win, held, WIDEST, WEFT_BYTE, rank, disp, WIDEST, WEFT_BYTE));
        OK(weft_win_flush(window.win, rank));
        for (int wrong = 0; wrong <= size; wrong++) { /* the last lies past the element */
            memcpy(compare, held, sizeof held);
            compare[wrong] ^= 1;
            OK(weft_compare_and_swap(window.win, fresh, compare, result,
                                     weft_basic_types[element->basic], rank, disp));
            OK(weft_win_flush(window.win, rank));
            SAME(result, held, size);
        }
        memcpy(held, fresh, (size_t)size);
        OK(weft_get(window.win, got, WIDEST, WEFT_BYTE, rank, disp, WIDEST, WEFT_BYTE));
        OK(weft_win_flush(window.win, rank));
        SAME(got, held, WIDEST);
    }
    OK(weft_win_unlock(window.win, rank));
    window_close(&window);
}

static void compare_and_swap(void)
{
    try_swaps(NULL);
    try_swaps(HINTS("acc_single_intrinsic", "true", "which_accumulate_ops", "cswap"));
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(single_elements),  EACH_FLAVOR(arrays),
        EACH_FLAVOR(long_arrays),      EACH_FLAVOR(single_elements_with_hints),
        EACH_FLAVOR(compare_and_swap),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
