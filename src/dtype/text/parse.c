/*
 * The text form of a layout; see weft-layout(7). It builds types through the public calls alone, so
 * the benchmarks' plain-MPI build can put MPI's constructors behind it.
 */
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "dtype/layout.h"
#include "dtype/text/scan.h"
#include "dtype/text/syntax.h"

enum { DEPTH_MAX = 64, GENERATED_MAX = 1 << 21 };

static void *grow(struct wf_scanner *text, void *array, int64_t count, size_t size)
{
    void *larger = wf_grow(array, count, size);

    if (!larger)
        wf_scan_fail(text, text->at, WEFT_ERR_NOMEM, "out of memory");
    return larger ? larger : array;
}

static void push(struct wf_scanner *text, struct wf_numbers *numbers, int64_t value)
{
    numbers->values = grow(text, numbers->values, numbers->count, sizeof value);
    if (!text->status)
        numbers->values[numbers->count++] = value;
}

static void comma_after(struct wf_scanner *text, const char *what)
{
    if (!wf_scan_mark(text, ','))
        wf_scan_fail(text, text->at, WEFT_ERR_ARG, "expected ',' after the %s", what);
}

static int64_t number_argument(struct wf_scanner *text, const char *what)
{
    int64_t value = wf_scan_number(text, what);

    comma_after(text, what);
    return value;
}

static int64_t generated_argument(struct wf_scanner *text, const char *what)
{
    const char *place = wf_scan_space(text);
    int64_t count = number_argument(text, what);

    if (count > GENERATED_MAX - text->generated)
        wf_scan_fail(text, place, WEFT_ERR_LIMIT, "a layout has at most %d random blocks",
                     GENERATED_MAX);
    else if (count > 0)
        text->generated += count;
    return count;
}

/* Reads "least..most", or one number that stands for both. */
static void range_argument(struct wf_scanner *text, const char *what, int64_t *range)
{
    range[0] = range[1] = wf_scan_number(text, what);
    if (wf_scan_mark(text, '.')) {
        wf_scan_expect(text, '.', "in a range such as 1..8");
        range[1] = wf_scan_number(text, what);
    }
    comma_after(text, what);
}

/* Reads one entry of a list. */
typedef void entry_fn(struct wf_scanner *text, struct wf_numbers *numbers, const char *what);

static void number_entry(struct wf_scanner *text, struct wf_numbers *numbers, const char *what)
{
    push(text, numbers, wf_scan_number(text, what));
}

/*
 * Reads a list and the comma after it. The list must have `count` entries, unless that is negative.
 */
static struct wf_numbers list_argument(struct wf_scanner *text, const char *what, int64_t count,
                                       entry_fn *entry)
{
    const char *place = wf_scan_space(text);
    struct wf_numbers numbers = {0};

    if (!wf_scan_mark(text, '['))
        wf_scan_fail(text, place, WEFT_ERR_ARG, "expected the %s, as a list like [1, 2]", what);
    if (!wf_scan_mark(text, ']')) {
        do
            entry(text, &numbers, what);
        while (wf_scan_mark(text, ','));
        wf_scan_expect(text, ']', "or ',' in the list");
    }
    if (count >= 0 && numbers.count != count)
        wf_scan_fail(text, place, WEFT_ERR_ARG, "the %s should be as many as the list before",
                     what);
    comma_after(text, what);
    return numbers;
}

static weft_type *layout(struct wf_scanner *text);

static void distribution_entry(struct wf_scanner *text, struct wf_numbers *numbers,
                               const char *what)
{
    enum weft_distribution kind = WEFT_DISTRIBUTE_NONE;
    int64_t size = 0;

    if (wf_scan_word(text, "block"))
        kind = WEFT_DISTRIBUTE_BLOCK;
    else if (wf_scan_word(text, "cyclic"))
        kind = WEFT_DISTRIBUTE_CYCLIC;
    else if (!wf_scan_word(text, "none"))
        wf_scan_fail(text, text->at, WEFT_ERR_ARG, "the %s are block, cyclic or none", what);
    if (kind != WEFT_DISTRIBUTE_NONE && wf_scan_mark(text, '(')) {
        const char *place = wf_scan_space(text);

        size = wf_scan_number(text, "block size");
        if (size < 1 || size > INT64_MAX / 4)
            wf_scan_fail(text, place, WEFT_ERR_ARG, "the block size is out of range");
        wf_scan_expect(text, ')', "after the block size");
    }
    if (!text->status)
        push(text, numbers, size * 4 + kind);
}

static enum weft_order order_argument(struct wf_scanner *text)
{
    bool fortran = wf_scan_word(text, "fortran");

    if (fortran || wf_scan_word(text, "c"))
        comma_after(text, "order");
    return fortran ? WEFT_ORDER_FORTRAN : WEFT_ORDER_C;
}

/* If a constructor has failed, reports its error at the place in the text where it was written. */
static void check_built(struct wf_scanner *text, const char *place, int status)
{
    if (status)
        wf_scan_fail(text, place, status, "%s", weft_last_error());
}

static weft_type *call(struct wf_scanner *text, const char *place,
                       const struct wf_constructor *called)
{
    struct wf_arguments arguments = {0};
    weft_type *type = NULL;
    int numbers = 0, lists = 0;

    wf_scan_expect(text, '(', "and the arguments");
    for (int i = 0; called->signature[i]; i++) {
        char kind = called->signature[i];

        if (kind == 'n') {
            arguments.numbers[numbers++] = number_argument(text, called->labels[i]);
        } else if (kind == 'g') {
            arguments.numbers[numbers++] = generated_argument(text, called->labels[i]);
        } else if (kind == 'r') {
            range_argument(text, called->labels[i], &arguments.numbers[numbers]);
            numbers += 2;
        } else if (kind == 'o') {
            arguments.order = order_argument(text);
        } else {
            int64_t count = lists ? arguments.lists->count : -1;

            arguments.lists[lists++] = list_argument(
                text, called->labels[i], count, kind == 'd' ? distribution_entry : number_entry);
        }
    }
    arguments.old = layout(text);
    wf_scan_expect(text, ')', "after the last argument");
    if (!text->status)
        check_built(text, place, called->build(&arguments, &type));
    weft_type_free(arguments.old);
    while (lists > 0)
        free(arguments.lists[--lists].values);
    return type;
}

/* A member without "@ displacement" follows the one before, aligned as in C. */
static int64_t member_place(struct wf_scanner *text, const weft_type *member, int64_t *end)
{
    const char *place = text->at;
    int64_t displacement = 0, lb = 0, extent = 0;

    check_built(text, place, weft_type_extent(member, &lb, &extent));
    if (wf_scan_mark(text, '@'))
        displacement = wf_scan_number(text, "displacement");
    else if (wf_add(*end, (int64_t)(-(uint64_t)*end & (uint64_t)(text->alignment - 1)),
                    &displacement))
        check_built(text, place, wf_fail_overflow());
    if (wf_add(displacement, lb + extent, end))
        check_built(text, place, wf_fail_overflow());
    return displacement;
}

static weft_type *structure(struct wf_scanner *text, const char *place)
{
    struct wf_numbers lengths = {0}, displacements = {0};
    weft_type **members = NULL, *type = NULL;
    int64_t count = 0, end = 0, alignment = text->alignment;

    wf_scan_expect(text, '(', "and the members");
    do {
        weft_type *member;

        text->alignment = 1;
        member = layout(text);
        alignment = wf_max(alignment, text->alignment);
        members = grow(text, members, count, sizeof(weft_type *));
        if (text->status) {
            weft_type_free(member);
            break;
        }
        members[count++] = member;
        push(text, &lengths, 1);
        push(text, &displacements, member_place(text, member, &end));
    } while (wf_scan_mark(text, ','));
    text->alignment = alignment;
    wf_scan_expect(text, ')', "or ',' after a member");
    if (!text->status)
        check_built(text, place,
                    weft_type_struct(count, lengths.values, displacements.values, members, &type));
    while (count > 0)
        weft_type_free(members[--count]);
    free(members);
    free(lengths.values);
    free(displacements.values);
    return type;
}

static const struct alias {
    const char *name;
    enum weft_basic basic;
} aliases[] = {
    {"short", WEFT_BASIC_INT16},
    {"int", WEFT_BASIC_INT32},
    {"long", sizeof(long) == 8 ? WEFT_BASIC_INT64 : WEFT_BASIC_INT32},
    {"long_long", WEFT_BASIC_INT64},
    {"unsigned", WEFT_BASIC_UINT32},
};

/* Names are numbered with all the elements first, and then the constructors. */
enum {
    ELEMENT_NAMES = WF_BASIC_COUNT + WF_COUNT(aliases),
    ALL_NAMES = ELEMENT_NAMES + WF_CONSTRUCTORS + 1,
};

static const char *name_at(unsigned index)
{
    if (index < ELEMENT_NAMES)
        return index < WF_BASIC_COUNT ? wf_basic_name(index) : aliases[index - WF_BASIC_COUNT].name;
    return index < ALL_NAMES - 1 ? wf_constructors[index - ELEMENT_NAMES].name : "struct";
}

/* Takes the longest name that fits, since "long" also starts "long double". ALL_NAMES if none. */
static unsigned accept_name(struct wf_scanner *text)
{
    const char *start = text->at, *end = start;
    unsigned found = ALL_NAMES;

    for (unsigned i = 0; i < ALL_NAMES; i++, text->at = start) {
        if (wf_scan_word(text, name_at(i)) && text->at > end) {
            end = text->at;
            found = i;
        }
    }
    text->at = end;
    return found;
}

static void fail_unknown(struct wf_scanner *text)
{
    int length = (int)wf_min((int64_t)wf_scan_word_length(text->at), WF_WORD_MAX);
    const char *nearest = NULL;
    size_t least = 3;

    for (unsigned i = 0; i < ALL_NAMES && length > 2; i++) {
        size_t distance = wf_edit_distance(text->at, (size_t)length, name_at(i));

        if (distance < least) {
            least = distance;
            nearest = name_at(i);
        }
    }
    if (nearest)
        wf_scan_fail(text, text->at, WEFT_ERR_ARG, "'%.*s' is unknown; did you mean %s?", length,
                     text->at, nearest);
    else
        wf_scan_fail(text, text->at, WEFT_ERR_ARG,
                     "expected an element such as double, or a constructor such as vector");
}

static weft_type *element(struct wf_scanner *text, unsigned basic)
{
    text->alignment = wf_max(text->alignment, wf_basic_alignment(basic));
    return weft_basic_types[basic];
}

static weft_type *repetition(struct wf_scanner *text, const char *place)
{
    int64_t count = wf_scan_number(text, "count");
    weft_type *old, *type = NULL;

    wf_scan_expect(text, '*', "and a layout after the count");
    old = layout(text);
    if (!text->status)
        check_built(text, place, weft_type_contiguous(count, old, &type));
    weft_type_free(old);
    return type;
}

/* Reads one layout. Returns null after an error. */
static weft_type *layout(struct wf_scanner *text)
{
    const char *place = wf_scan_space(text);
    weft_type *type = NULL;
    unsigned name;

    if (text->depth == DEPTH_MAX)
        wf_scan_fail(text, place, WEFT_ERR_LIMIT, "the text nests more than %d deep", DEPTH_MAX);
    if (text->status)
        return NULL;
    text->depth++;
    name = accept_name(text);
    if (name < WF_BASIC_COUNT)
        type = element(text, name);
    else if (name < ELEMENT_NAMES)
        type = element(text, aliases[name - WF_BASIC_COUNT].basic);
    else if (name < ALL_NAMES - 1)
        type = call(text, place, &wf_constructors[name - ELEMENT_NAMES]);
    else if (name < ALL_NAMES)
        type = structure(text, place);
    else if (isdigit((unsigned char)*place) || *place == '-')
        type = repetition(text, place);
    else
        fail_unknown(text);
    text->depth--;
    return type;
}

int weft_type_parse(const char *source, weft_type **type)
{
    struct wf_scanner text = {.start = source, .at = source};
    weft_type *made;

    if (!source || !type)
        return wf_fail(WEFT_ERR_ARG, "the layout's text or the pointer for its datatype is null");
    made = layout(&text);
    if (*wf_scan_space(&text))
        wf_scan_fail(&text, text.at, WEFT_ERR_ARG, "the layout should end here");
    if (text.status) {
        weft_type_free(made);
        return text.status;
    }
    *type = made;
    return weft_type_commit(made);
}
