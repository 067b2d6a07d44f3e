#include "shape.h"

enum { MOST_MEMBERS = 4 };

static struct shape begin(weft_type *type, int64_t bytes)
{
    struct shape shape = {.type = type, .count = 1, .map = allocate(bytes * 4)};
    int64_t lower_bound;

    OK(weft_type_commit(type));
    OK(weft_type_extent(type, &lower_bound, &shape.extent));
    return shape;
}

/* Appends `length` items of `old`, one extent apart. */
static void place(struct shape *shape, const struct shape *old, int64_t offset, int64_t length)
{
    for (; length > 0 && old->bytes; length--, offset += old->extent) {
        if (!shape->bytes || offset + old->low < shape->low)
            shape->low = offset + old->low;
        if (!shape->bytes || offset + old->high > shape->high)
            shape->high = offset + old->high;
        for (int64_t i = 0; i < old->bytes; i++)
            shape->map[shape->bytes++] = (int32_t)(offset + old->map[i]);
    }
}

static struct shape strided(weft_type *type, int64_t first, int64_t count, int64_t length,
                            int64_t stride, struct shape old)
{
    struct shape shape = begin(type, count * length * old.bytes);

    for (int64_t i = 0; i < count; i++)
        place(&shape, &old, first + i * stride, length);
    shape_free(&old);
    return shape;
}

struct shape shape_basic(weft_type *type)
{
    int64_t size;

    OK(weft_type_size(type, &size));
    struct shape shape = begin(type, size);
    for (; shape.bytes < size; shape.bytes++)
        shape.map[shape.bytes] = (int32_t)shape.bytes;
    shape.high = size;
    return shape;
}

struct shape shape_contiguous(int64_t count, struct shape old)
{
    weft_type *type;

    OK(weft_type_contiguous(count, old.type, &type));
    return strided(type, 0, 1, count, 0, old);
}

struct shape shape_vector(int64_t count, int64_t length, int64_t stride, struct shape old)
{
    weft_type *type;

    OK(weft_type_vector(count, length, stride, old.type, &type));
    return strided(type, 0, count, length, stride * old.extent, old);
}

struct shape shape_hvector(int64_t count, int64_t length, int64_t stride, struct shape old)
{
    weft_type *type;

    OK(weft_type_hvector(count, length, stride, old.type, &type));
    return strided(type, 0, count, length, stride, old);
}

struct shape shape_resized(int64_t lower_bound, int64_t extent, struct shape old)
{
    weft_type *type;

    OK(weft_type_resized(old.type, lower_bound, extent, &type));
    return strided(type, 0, 1, 1, 0, old);
}

struct shape shape_plane(const int64_t sizes[2], const int64_t subsizes[2], const int64_t starts[2],
                         struct shape old)
{
    weft_type *type;

    OK(weft_type_subarray(2, sizes, subsizes, starts, WEFT_ORDER_C, old.type, &type));
    return strided(type, (starts[0] * sizes[1] + starts[1]) * old.extent, subsizes[0], subsizes[1],
                   sizes[1] * old.extent, old);
}

struct shape shape_times(int64_t count, struct shape old)
{
    struct shape shape = strided(weft_type_retain(old.type), 0, 1, count, 0, old);

    shape.count = count;
    return shape;
}

struct shape shape_hindexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                            struct shape old)
{
    weft_type *type;
    int64_t items = 0;

    OK(weft_type_hindexed(count, lengths, displacements, old.type, &type));
    for (int64_t i = 0; i < count; i++)
        items += lengths[i];
    struct shape shape = begin(type, items * old.bytes);
    for (int64_t i = 0; i < count; i++)
        place(&shape, &old, displacements[i], lengths[i]);
    shape_free(&old);
    return shape;
}

struct shape shape_struct(int count, const int64_t *displacements, struct shape *members)
{
    static const int64_t lengths[MOST_MEMBERS] = {1, 1, 1, 1};
    weft_type *types[MOST_MEMBERS] = {0}, *type;
    int64_t bytes = 0;

    for (int i = 0; i < count; i++) {
        types[i] = members[i].type;
        bytes += members[i].bytes;
    }
    OK(weft_type_struct(count, lengths, displacements, types, &type));
    struct shape shape = begin(type, bytes);
    for (int i = 0; i < count; i++) {
        place(&shape, &members[i], displacements[i], 1);
        shape_free(&members[i]);
    }
    return shape;
}

void shape_free(struct shape *shape)
{
    weft_type_free(shape->type);
    free(shape->map);
}

void shape_gather(const struct shape *shape, const char *span, char *packed)
{
    for (int64_t i = 0; i < shape->bytes; i++)
        packed[i] = span[shape->map[i] - shape->low];
}

void shape_scatter(const struct shape *shape, char *span, const char *packed)
{
    for (int64_t i = 0; i < shape->bytes; i++)
        span[shape->map[i] - shape->low] = packed[i];
}

struct recipe {
    uint64_t *random;
    weft_type *basic;
    int64_t alignment;
};

static struct shape nested(const struct recipe *recipe, int64_t elements, int depth);

static int64_t below(const struct recipe *recipe, int64_t bound)
{
    return random_below(recipe->random, bound);
}

static int64_t gap(const struct recipe *recipe)
{
    return below(recipe, 3) ? below(recipe, 6) * recipe->alignment : 0;
}

/* A divisor, as likely small as large. */
static int64_t divisor(const struct recipe *recipe, int64_t whole)
{
    int64_t part = 1 + below(recipe, whole < 64 ? whole : 64);

    while (whole % part)
        part--;
    return below(recipe, 2) ? part : whole / part;
}

static struct shape leaf(const struct recipe *recipe, int64_t elements)
{
    weft_type *const by_size[] = {WEFT_BYTE, WEFT_SHORT, WEFT_FLOAT, WEFT_DOUBLE};
    int64_t power = recipe->basic ? 0 : below(recipe, COUNT(by_size));

    while (elements % (1 << power))
        power--;
    struct shape basic = shape_basic(recipe->basic ? recipe->basic : by_size[power]);
    return elements >> power == 1 ? basic : shape_contiguous(elements >> power, basic);
}

static struct shape random_vector(const struct recipe *recipe, int64_t count, int64_t length,
                                  struct shape old)
{
    const int64_t sign = below(recipe, 4) ? 1 : -1, spare = below(recipe, 3);

    if (below(recipe, 3) == 0 && old.extent > 0)
        return shape_plane((int64_t[]){count + 1, length + spare}, (int64_t[]){count, length},
                           (int64_t[]){below(recipe, 2), spare / 2}, old);
    if (below(recipe, 2))
        return shape_vector(count, length, sign * (length + spare), old);
    return shape_hvector(count, length, sign * (length * llabs(old.extent) + gap(recipe)), old);
}

/* Blocks of any length, empty ones too, listed out of order. */
static struct shape random_list(const struct recipe *recipe, int64_t items, struct shape old)
{
    const int64_t most = 2 * items + 1, usual = 1 + below(recipe, items);
    const int64_t limit = below(recipe, 2) && usual > 4 ? 4 : usual;
    int64_t *lengths = allocate(16 * most), *displacements = lengths + most;
    int64_t count = 0, end = -gap(recipe);

    for (; items; count++) {
        const int64_t drawn = count + items < most ? below(recipe, limit + 1) : 1;
        const int64_t length = drawn < items ? drawn : items, room = length * llabs(old.extent);
        const int64_t slot = below(recipe, 4) ? count : below(recipe, count + 1);

        lengths[count] = lengths[slot];
        displacements[count] = displacements[slot];
        lengths[slot] = length;
        displacements[slot] = old.extent < 0 ? end + room : end;
        end += room + gap(recipe);
        items -= length;
    }
    struct shape shape = shape_hindexed(count, lengths, displacements, old);
    free(lengths);
    return shape;
}

static struct shape random_struct(const struct recipe *recipe, int64_t elements, int depth)
{
    struct shape members[MOST_MEMBERS];
    int64_t displacements[MOST_MEMBERS], end = gap(recipe);
    int count = 0;

    for (; elements; count++) {
        const int64_t share = count == MOST_MEMBERS - 1 ? elements : 1 + below(recipe, elements);

        members[count] = nested(recipe, share, depth - 1);
        displacements[count] = end - members[count].low;
        end += shape_span(&members[count]) + gap(recipe);
        elements -= share;
    }
    return shape_struct(count, displacements, members);
}

/* The result's extent is at least its span, so that repeats of it do not overlap. */
static struct shape nested(const struct recipe *recipe, int64_t elements, int depth)
{
    const int64_t kind = depth ? below(recipe, 5) : 0, items = divisor(recipe, elements);
    struct shape shape;

    if (kind == 0) {
        shape = leaf(recipe, elements);
    } else if (kind == 1) {
        shape = random_struct(recipe, elements, depth);
    } else {
        const int64_t count = divisor(recipe, items);

        shape = nested(recipe, elements / items, depth - 1);
        shape = kind == 2 ? random_list(recipe, items, shape)
                          : random_vector(recipe, count, items / count, shape);
    }
    if (llabs(shape.extent) >= shape_span(&shape) && below(recipe, 4))
        return shape;
    const int64_t extent = shape_span(&shape) + gap(recipe), lower_bound = -gap(recipe);
    return shape_resized(lower_bound, below(recipe, 5) ? extent : -extent, shape);
}

struct shape shape_random(uint64_t *random, int64_t elements, weft_type *basic, int64_t alignment)
{
    const struct recipe recipe = {random, basic, alignment};
    const int64_t count = divisor(&recipe, elements);

    return shape_times(count, nested(&recipe, elements / count, (int)below(&recipe, 4)));
}
