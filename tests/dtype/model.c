#include "model.h"

#include <stdlib.h>

#include "dtype/layout.h"

/* Bytes of data, and of memory, that a random type stays near. */
enum { SIZE_BUDGET = 12000, SPAN_BUDGET = 400000, MEMBERS_MAX = 300, DIMENSIONS = 3 };

static struct model empty(void)
{
    return (struct model){.alignment = 1, .basic = WF_BASIC_NONE};
}

static void add_place(struct model *model, int64_t place)
{
    if (model->size == model->capacity) {
        model->capacity = 2 * model->capacity + 32;
        model->places = realloc(model->places, (size_t)model->capacity * sizeof(int64_t));
        assert_non_null(model->places);
    }
    model->places[model->size++] = place;
}

void model_free(struct model *model)
{
    weft_type_free(model->type);
    free(model->places);
}

int64_t model_extent(const struct model *model)
{
    return model->ub - model->lb;
}

int64_t model_place(const struct model *model, int64_t position)
{
    return position / model->size * model_extent(model) + model->places[position % model->size];
}

void model_span(const struct model *model, int64_t count, int64_t *low, int64_t *high)
{
    *low = *high = 0;
    for (int64_t i = 0; i < model->size && count > 0; i++) {
        int64_t first = model->places[i], last = first + (count - 1) * model_extent(model);

        *low = wf_min(i ? *low : INT64_MAX, wf_min(first, last));
        *high = wf_max(i ? *high : INT64_MIN, wf_max(first, last) + 1);
    }
}

static void mark(struct model *model, int64_t lb, int64_t ub)
{
    model->lb = lb;
    model->ub = ub;
    model->marked = true;
}

/* Appends `length` items of `old`, the first of them at `displacement`. */
static void add_items(struct model *model, const struct model *old, int64_t length,
                      int64_t displacement)
{
    for (int64_t item = 0; item < length; item++, displacement += model_extent(old)) {
        int64_t lb = old->lb + displacement, ub = old->ub + displacement;

        for (int64_t i = 0; i < old->size; i++)
            add_place(model, old->places[i] + displacement);
        if (old->marked)
            mark(model, model->marked ? wf_min(model->lb, lb) : lb,
                 model->marked ? wf_max(model->ub, ub) : ub);
        if (old->size == 0)
            continue;
        model->alignment = wf_max(model->alignment, old->alignment);
        model->basic = model->basic == WF_BASIC_NONE || model->basic == old->basic ? old->basic
                                                                                   : WF_BASIC_MIXED;
    }
}

static void derive_bounds(struct model *model)
{
    if (model->marked)
        return;
    model_span(model, 1, &model->lb, &model->ub);
    while (model_extent(model) % model->alignment)
        model->ub++;
}

static struct model make_basic(unsigned basic)
{
    struct model model = empty();

    if (basic == WF_BASIC_MIXED)
        basic = (unsigned)between(0, WF_BASIC_COUNT - 1);
    model.type = weft_basic_types[basic];
    model.basic = basic;
    model.alignment = model.type->alignment;
    for (int64_t i = 0; i < model.type->facts.size; i++)
        add_place(&model, basic == WEFT_BASIC_SHORT_INT && i >= 2 ? i + 2 : i);
    return model;
}

/* How many items of `old` a new type may hold. */
static int64_t room_for(const struct model *old)
{
    int64_t low, high;

    model_span(old, 1, &low, &high);
    return wf_max(2, wf_min(SIZE_BUDGET / wf_max(1, old->size),
                            SPAN_BUDGET / wf_max(high - low + 1, llabs(model_extent(old)))));
}

/* Mostly small, sometimes up to `most`, and now and then zero. */
static int64_t some(int64_t most)
{
    if (one_in(50))
        return 0;
    return between(1, wf_max(1, wf_min(most, one_in(2) ? 3 : one_in(2) ? 24 : MEMBERS_MAX)));
}

static int64_t extra_gap;

static int64_t gap(void)
{
    return one_in(4) ? 0 : between(1, one_in(4) ? 40 : 4) + extra_gap;
}

static void make_vector(struct model *model, const struct model *old)
{
    int64_t room = room_for(old), count = some(room), length = some(room / wf_max(1, count));
    int64_t stride = (length + gap()) * (one_in(8) ? -1 : 1), bytes = stride * model_extent(old);

    if (one_in(4)) {
        bytes = length * model_extent(old);
        assert_ok(weft_type_contiguous(count * length, old->type, &model->type));
    } else if (one_in(2)) {
        assert_ok(weft_type_vector(count, length, stride, old->type, &model->type));
    } else {
        bytes = one_in(12) ? between(-9, 9) : length * model_extent(old) + gap();
        assert_ok(weft_type_hvector(count, length, bytes, old->type, &model->type));
    }
    for (int64_t i = 0; i < count; i++)
        add_items(model, old, length, i * bytes);
}

static void swap_two(int64_t count, int64_t *lengths, int64_t *displacements)
{
    int64_t a = between(0, count - 1), b = between(0, count - 1);
    int64_t length = lengths[a], displacement = displacements[a];

    lengths[a] = lengths[b];
    displacements[a] = displacements[b];
    lengths[b] = length;
    displacements[b] = displacement;
}

static void make_indexed(struct model *model, const struct model *old)
{
    int64_t lengths[MEMBERS_MAX] = {0}, displacements[MEMBERS_MAX] = {0}, gaps[MEMBERS_MAX];
    int64_t room = room_for(old), count = some(room),
            most = one_in(4) ? 1 : some(room / wf_max(1, count));
    int64_t period = one_in(3) ? between(1, 4) : MEMBERS_MAX, at = between(-8, 8);
    bool block = one_in(2), bytes = one_in(2);
    int64_t extent = model_extent(old);

    for (int64_t i = 0; i < count; i++) {
        lengths[i] = block ? most : i >= period ? lengths[i - period] : some(most);
        gaps[i] = i >= period ? gaps[i - period] : gap();
        displacements[i] = at;
        at += lengths[i] * (bytes ? extent : 1) + gaps[i];
    }
    while (count > 0 && one_in(3))
        swap_two(count, lengths, displacements);
    if (block)
        assert_ok((bytes ? weft_type_hindexed_block : weft_type_indexed_block)(
            count, most, displacements, old->type, &model->type));
    else
        assert_ok((bytes ? weft_type_hindexed : weft_type_indexed)(count, lengths, displacements,
                                                                   old->type, &model->type));
    for (int64_t i = 0; i < count; i++)
        add_items(model, old, lengths[i], displacements[i] * (bytes ? 1 : extent));
}

static struct model make(unsigned basic, int depth);

static void make_struct(struct model *model, unsigned basic, int depth)
{
    enum { FIELDS = 6 };
    struct model fields[FIELDS];
    weft_type *types[FIELDS] = {0};
    int64_t lengths[FIELDS] = {0}, displacements[FIELDS] = {0};
    int64_t count = some(FIELDS), at = between(-4, 12);

    for (int64_t i = 0; i < count; i++) {
        int64_t low, high;

        fields[i] = make(basic, (int)between(0, depth));
        types[i] = fields[i].type;
        lengths[i] = some(one_in(4) ? room_for(&fields[i]) / count : 2);
        model_span(&fields[i], lengths[i], &low, &high);
        displacements[i] = at - low;
        at += high - low + gap();
        add_items(model, &fields[i], lengths[i], displacements[i]);
    }
    assert_ok(weft_type_struct(count, lengths, displacements, types, &model->type));
    for (int64_t i = 0; i < count; i++)
        model_free(&fields[i]);
}

/* An array in which index i of a dimension is taken if (i - start) % period < length. */
struct axis {
    int64_t size, start, length, period;
};

static void add_array(struct model *model, const struct model *old, int dimensions,
                      const struct axis *axes, enum weft_order order)
{
    int64_t total = 1;

    for (int d = 0; d < dimensions; d++)
        total *= axes[d].size;
    for (int64_t element = 0; element < total; element++) {
        int64_t rest = element;
        bool taken = true;

        for (int step = 0; step < dimensions; step++) {
            const struct axis *axis = &axes[order == WEFT_ORDER_C ? dimensions - 1 - step : step];
            int64_t index = rest % axis->size - axis->start;

            taken &= index >= 0 && index % axis->period < axis->length;
            rest /= axis->size;
        }
        add_items(model, old, taken, element * model_extent(old));
    }
    mark(model, 0, total * model_extent(old));
}

static void make_array(struct model *model, const struct model *old, bool distributed)
{
    int dimensions = (int)between(1, DIMENSIONS), grid[DIMENSIONS], ranks = 1, rank = 0;
    int64_t sizes[DIMENSIONS], lengths[DIMENSIONS], starts[DIMENSIONS], room = 3 * room_for(old);
    enum weft_order order = one_in(2) ? WEFT_ORDER_C : WEFT_ORDER_FORTRAN;
    enum weft_distribution kinds[DIMENSIONS];
    struct axis axes[DIMENSIONS];

    for (int d = 0; d < dimensions; d++) {
        int64_t size = sizes[d] = between(1, wf_max(2, wf_min(room, one_in(3) ? 90 : 12)));
        int64_t length, place;

        room /= size;
        if (!distributed) {
            lengths[d] = one_in(4) ? size : between(1, size);
            starts[d] = between(0, size - lengths[d]);
            axes[d] = (struct axis){size, starts[d], lengths[d], size};
            continue;
        }
        kinds[d] = (enum weft_distribution)between(0, 2);
        grid[d] = kinds[d] == WEFT_DISTRIBUTE_NONE ? 1 : (int)between(1, 3);
        length = kinds[d] == WEFT_DISTRIBUTE_CYCLIC ? 1 : (size + grid[d] - 1) / grid[d];
        lengths[d] = one_in(3) ? WEFT_DISTRIBUTE_DEFAULT_ARG : (length += between(0, 4));
        place = between(0, grid[d] - 1);
        ranks *= grid[d];
        rank = rank * grid[d] + (int)place;
        axes[d] = (struct axis){size, place * length, length, grid[d] * length};
    }
    if (distributed)
        assert_ok(weft_type_darray(ranks, rank, dimensions, sizes, kinds, lengths, grid, order,
                                   old->type, &model->type));
    else
        assert_ok(
            weft_type_subarray(dimensions, sizes, lengths, starts, order, old->type, &model->type));
    add_array(model, old, dimensions, axes, order);
}

static void make_resized(struct model *model, const struct model *old)
{
    int64_t lb = between(-8, 8), extent = model_extent(old) + gap();

    if (one_in(6))
        extent = one_in(2) ? -extent : between(-3, 3);
    assert_ok(weft_type_resized(old->type, lb, extent, &model->type));
    add_items(model, old, 1, 0);
    mark(model, lb, lb + extent);
}

/* The columns of one or several matrices, one after another. */
static void make_transpose(struct model *model, const struct model *old)
{
    int64_t room = 3 * room_for(old), rows = between(2, wf_min(room, 70)),
            planes = one_in(3) ? 2 : 1;
    int64_t columns = between(1, wf_max(1, wf_min(room / rows, 70))), extent = model_extent(old);
    int64_t row = (columns + gap()) * extent, plane = (rows + 1) * row, height = rows * planes;
    weft_type *column, *through;

    assert_ok(weft_type_hvector(rows, 1, row, old->type, &column));
    assert_ok(weft_type_hvector(planes, 1, plane, column, &through));
    assert_ok(weft_type_hvector(columns, 1, extent, through, &model->type));
    weft_type_free(column);
    weft_type_free(through);
    for (int64_t i = 0; i < height * columns; i++)
        add_items(model, old, 1, i % rows * row + i / rows % planes * plane + i / height * extent);
}

static struct model make(unsigned basic, int depth)
{
    struct model model = empty(), old;
    int64_t kind = between(0, 11);

    if (depth == 0) {
        model = make_basic(basic);
        derive_bounds(&model);
        return model;
    }
    if (kind < 2) {
        make_struct(&model, basic, depth - 1);
        derive_bounds(&model);
        return model;
    }
    old = make(basic, depth - 1);
    if (kind < 5) {
        make_vector(&model, &old);
    } else if (kind < 7) {
        make_indexed(&model, &old);
    } else if (kind < 9) {
        make_array(&model, &old, kind == 8);
    } else if (kind == 9) {
        make_transpose(&model, &old);
    } else if (!one_in(6)) {
        make_resized(&model, &old);
    } else {
        assert_ok(weft_type_dup(old.type, &model.type));
        add_items(&model, &old, 1, 0);
    }
    model_free(&old);
    derive_bounds(&model);
    return model;
}

struct model model_random(unsigned basic)
{
    for (;;) {
        struct model model = make(basic, (int)between(1, one_in(4) ? 6 : 2));
        int64_t low, high;

        model_span(&model, 2, &low, &high);
        if (high - low < 8 * (int64_t)SPAN_BUDGET) {
            assert_ok(weft_type_commit(model.type));
            return model;
        }
        model_free(&model);
    }
}

struct model model_spread(unsigned basic, int64_t extra)
{
    struct model model;

    extra_gap = extra;
    model = model_random(basic);
    extra_gap = 0;
    return model;
}
