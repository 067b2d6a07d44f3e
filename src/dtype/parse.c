/*
 * The text form of a layout; see weft-layout(7).
 *
 *   layout  = element | name "(" argument {"," argument} ")" | number "*" layout
 *   list    = "[" number {"," number} "]"
 */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dtype/layout.h"

enum {
    DEPTH_MAX = 64,
    WORD_MAX = 32,
    CONTEXT = 36 /* characters shown on each side of an error */
};

struct parser {
    const char *text, *at;
    int depth;
    int status; /* the first error; after one, every step does nothing */
};

/* Growing arrays. */
struct numbers {
    int64_t *values;
    int64_t count;
};

static __attribute__((format(printf, 4, 5))) void fail_at(struct parser *parser, const char *place,
                                                          int status, const char *format, ...)
{
    int before = (int)wf_min(place - parser->text, CONTEXT);
    char cause[WF_ERROR_TEXT / 2], excerpt[2 * CONTEXT + 1];
    va_list arguments;

    if (parser->status)
        return;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(excerpt, sizeof excerpt, "%.*s", before + CONTEXT, place - before);
    for (char *c = excerpt; *c; c++) {
        if (*c < ' ' || *c > '~')
            *c = isspace((unsigned char)*c) ? ' ' : '?';
    }
    parser->status = wf_fail(status, "layout, column %td: %s\n  %s\n  %*s^",
                             place - parser->text + 1, cause, excerpt, before, "");
}

static const char *skip_space(struct parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return parser->at;
}

static bool accept(struct parser *parser, char mark)
{
    if (parser->status || *skip_space(parser) != mark)
        return false;
    parser->at++;
    return true;
}

static void expect(struct parser *parser, char mark, const char *purpose)
{
    if (!accept(parser, mark))
        fail_at(parser, parser->at, WEFT_ERR_ARG, "expected '%c' %s", mark, purpose);
}

static size_t word_length(const char *at)
{
    size_t length = 0;

    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

/* Takes `name` in any case. Each of its underscores may also be spaces, a hyphen or nothing. */
static bool accept_word(struct parser *parser, const char *name)
{
    const char *at = skip_space(parser);

    for (; *name; name++) {
        if (*name == '_')
            at += strspn(at, "_- \t");
        else if (tolower((unsigned char)*at++) != *name)
            return false;
    }
    if (parser->status || word_length(at) > 0)
        return false;
    parser->at = at;
    return true;
}

/* The digits are read here, and not as a size, so that all 64 bits are exact. */
static bool to_number(const char *word, int64_t *value)
{
    *value = 0;
    if (word[strspn(word, "0123456789")])
        return wf_parse_bytes(word, value);
    for (; *word; word++) {
        if (wf_multiply(*value, 10, value) || wf_add(*value, *word - '0', value))
            return false;
    }
    return true;
}

static int64_t number(struct parser *parser, const char *what)
{
    const char *place = skip_space(parser), *digits = place + (*place == '-' || *place == '+');
    size_t length = strspn(digits, "0123456789."), spaces = strspn(digits + length, " ");
    char word[WORD_MAX];
    int64_t value = 0;

    if (length > 0 && isalpha((unsigned char)digits[length + spaces]))
        length += spaces + word_length(digits + length + spaces);
    if (length == 0 || length >= sizeof word) {
        fail_at(parser, place, WEFT_ERR_ARG, "expected a number for the %s", what);
        return 0;
    }
    snprintf(word, sizeof word, "%.*s", (int)length, digits);
    if (!to_number(word, &value))
        fail_at(parser, place, WEFT_ERR_ARG, "the %s is not a 64-bit number, such as 8 or 64k",
                what);
    parser->at = digits + length;
    return *place == '-' ? -value : value;
}

/* Makes room for one more entry in an array that doubles. */
static void *grow(struct parser *parser, void *array, int64_t count, size_t size)
{
    void *larger = count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);

    if (!larger)
        fail_at(parser, parser->at, WEFT_ERR_NOMEM, "out of memory");
    return larger ? larger : array;
}

static void push(struct parser *parser, struct numbers *numbers, int64_t value)
{
    numbers->values = grow(parser, numbers->values, numbers->count, sizeof value);
    if (!parser->status)
        numbers->values[numbers->count++] = value;
}

static void comma_after(struct parser *parser, const char *what)
{
    if (!accept(parser, ','))
        fail_at(parser, parser->at, WEFT_ERR_ARG, "expected ',' after the %s", what);
}

static int64_t number_argument(struct parser *parser, const char *what)
{
    int64_t value = number(parser, what);

    comma_after(parser, what);
    return value;
}

/* Reads one entry of a list. */
typedef void entry_fn(struct parser *parser, struct numbers *numbers, const char *what);

static void number_entry(struct parser *parser, struct numbers *numbers, const char *what)
{
    push(parser, numbers, number(parser, what));
}

/* A list and its comma. It must have `count` entries, unless that is negative. */
static struct numbers list_argument(struct parser *parser, const char *what, int64_t count,
                                    entry_fn *entry)
{
    const char *place = skip_space(parser);
    struct numbers numbers = {0};

    if (!accept(parser, '['))
        fail_at(parser, place, WEFT_ERR_ARG, "expected the %s, as a list like [1, 2]", what);
    if (!accept(parser, ']')) {
        do
            entry(parser, &numbers, what);
        while (accept(parser, ','));
        expect(parser, ']', "or ',' in the list");
    }
    if (count >= 0 && numbers.count != count)
        fail_at(parser, place, WEFT_ERR_ARG, "the %s should be as many as the list before", what);
    comma_after(parser, what);
    return numbers;
}

static weft_type *layout(struct parser *parser);

/* A constructor's arguments, read by its signature. */
struct arguments {
    int64_t numbers[3];
    struct numbers lists[3];
    enum weft_order order;
    weft_type *old;
};

/* A distribution is one number: its block size times 4, plus its kind. A size of 0 is the default.
 */
static void distribution_entry(struct parser *parser, struct numbers *numbers, const char *what)
{
    enum weft_distribution kind = WEFT_DISTRIBUTE_NONE;
    int64_t size = 0;

    if (accept_word(parser, "block"))
        kind = WEFT_DISTRIBUTE_BLOCK;
    else if (accept_word(parser, "cyclic"))
        kind = WEFT_DISTRIBUTE_CYCLIC;
    else if (!accept_word(parser, "none"))
        fail_at(parser, parser->at, WEFT_ERR_ARG, "the %s are block, cyclic or none", what);
    if (kind != WEFT_DISTRIBUTE_NONE && accept(parser, '(')) {
        const char *place = skip_space(parser);

        size = number(parser, "block size");
        if (size < 1 || size > INT64_MAX / 4)
            fail_at(parser, place, WEFT_ERR_ARG, "the block size is out of range");
        expect(parser, ')', "after the block size");
    }
    if (!parser->status)
        push(parser, numbers, size * 4 + kind);
}

static int build_contiguous(const struct arguments *a, weft_type **type)
{
    return weft_type_contiguous(a->numbers[0], a->old, type);
}

static int build_vector(const struct arguments *a, weft_type **type)
{
    return weft_type_vector(a->numbers[0], a->numbers[1], a->numbers[2], a->old, type);
}

static int build_hvector(const struct arguments *a, weft_type **type)
{
    return weft_type_hvector(a->numbers[0], a->numbers[1], a->numbers[2], a->old, type);
}

static int build_indexed(const struct arguments *a, weft_type **type)
{
    return weft_type_indexed(a->lists->count, a->lists[0].values, a->lists[1].values, a->old, type);
}

static int build_hindexed(const struct arguments *a, weft_type **type)
{
    return weft_type_hindexed(a->lists->count, a->lists[0].values, a->lists[1].values, a->old,
                              type);
}

static int build_indexed_block(const struct arguments *a, weft_type **type)
{
    return weft_type_indexed_block(a->lists->count, a->numbers[0], a->lists->values, a->old, type);
}

static int build_hindexed_block(const struct arguments *a, weft_type **type)
{
    return weft_type_hindexed_block(a->lists->count, a->numbers[0], a->lists->values, a->old, type);
}

static int build_resized(const struct arguments *a, weft_type **type)
{
    return weft_type_resized(a->old, a->numbers[0], a->numbers[1], type);
}

static int build_dup(const struct arguments *a, weft_type **type)
{
    return weft_type_dup(a->old, type);
}

static int dimensions_of(const struct arguments *a)
{
    return (int)wf_min(a->lists->count, INT32_MAX);
}

static int build_subarray(const struct arguments *a, weft_type **type)
{
    return weft_type_subarray(dimensions_of(a), a->lists[0].values, a->lists[1].values,
                              a->lists[2].values, a->order, a->old, type);
}

static int build_darray(const struct arguments *a, weft_type **type)
{
    enum weft_distribution kinds[WF_DIMENSIONS_MAX];
    int64_t sizes[WF_DIMENSIONS_MAX], ranks = 1;
    int grid[WF_DIMENSIONS_MAX];

    for (int d = 0; d < dimensions_of(a) && d < WF_DIMENSIONS_MAX; d++) {
        int64_t distribution = a->lists[1].values[d], side = a->lists[2].values[d];

        if (side < 1 || side > INT32_MAX / ranks)
            return wf_fail(WEFT_ERR_ARG, "the process grid has a side below 1, or is too large");
        ranks *= side;
        grid[d] = (int)side;
        kinds[d] = (enum weft_distribution)(distribution % 4);
        sizes[d] = distribution / 4 ? distribution / 4 : WEFT_DISTRIBUTE_DEFAULT_ARG;
    }
    if (a->numbers[0] < 0 || a->numbers[0] >= ranks)
        return wf_fail(WEFT_ERR_ARG, "the rank is not one of the grid's %d", (int)ranks);
    return weft_type_darray((int)ranks, (int)a->numbers[0], dimensions_of(a), a->lists[0].values,
                            kinds, sizes, grid, a->order, a->old, type);
}

/* In a signature, n is a number, l a list, d a list of distributions and o an optional order. */
static const struct constructor {
    const char *name, *signature, *labels[4];
    int (*build)(const struct arguments *arguments, weft_type **type);
} constructors[] = {
    {"contiguous", "n", {"count"}, build_contiguous},
    {"vector", "nnn", {"count", "block length", "stride"}, build_vector},
    {"hvector", "nnn", {"count", "block length", "stride"}, build_hvector},
    {"indexed_block", "nl", {"block length", "displacements"}, build_indexed_block},
    {"hindexed_block", "nl", {"block length", "displacements"}, build_hindexed_block},
    {"indexed", "ll", {"block lengths", "displacements"}, build_indexed},
    {"hindexed", "ll", {"block lengths", "displacements"}, build_hindexed},
    {"subarray", "lllo", {"sizes", "subsizes", "starts"}, build_subarray},
    {"darray", "nldlo", {"rank", "sizes", "distributions", "grid sides"}, build_darray},
    {"resized", "nn", {"lower bound", "extent"}, build_resized},
    {"dup", "", {NULL}, build_dup},
};

static enum weft_order order_argument(struct parser *parser)
{
    bool fortran = accept_word(parser, "fortran");

    if (fortran || accept_word(parser, "c"))
        comma_after(parser, "order");
    return fortran ? WEFT_ORDER_FORTRAN : WEFT_ORDER_C;
}

/* Reports a constructor's own refusal at the constructor's place. */
static void check_built(struct parser *parser, const char *place, int status)
{
    if (status)
        fail_at(parser, place, status, "%s", weft_last_error());
}

static weft_type *call(struct parser *parser, const char *place, const struct constructor *called)
{
    struct arguments arguments = {0};
    weft_type *type = NULL;
    int numbers = 0, lists = 0;

    expect(parser, '(', "and the arguments");
    for (int i = 0; called->signature[i]; i++) {
        char kind = called->signature[i];

        if (kind == 'n') {
            arguments.numbers[numbers++] = number_argument(parser, called->labels[i]);
        } else if (kind == 'o') {
            arguments.order = order_argument(parser);
        } else {
            int64_t count = lists ? arguments.lists->count : -1;

            arguments.lists[lists++] = list_argument(
                parser, called->labels[i], count, kind == 'd' ? distribution_entry : number_entry);
        }
    }
    arguments.old = layout(parser);
    expect(parser, ')', "after the last argument");
    if (!parser->status)
        check_built(parser, place, called->build(&arguments, &type));
    weft_type_free(arguments.old);
    while (lists > 0)
        free(arguments.lists[--lists].values);
    return type;
}

/* A member without "@ displacement" follows the one before, aligned as in C. */
static int64_t member_place(struct parser *parser, const weft_type *member, int64_t *end)
{
    const char *place = parser->at;
    int64_t displacement = 0;

    if (accept(parser, '@'))
        displacement = number(parser, "displacement");
    else if (wf_add(*end, (int64_t)(-(uint64_t)*end & (member->alignment - 1U)), &displacement))
        check_built(parser, place, wf_fail_overflow());
    if (wf_add(displacement, member->lb + member->facts.extent, end))
        check_built(parser, place, wf_fail_overflow());
    return displacement;
}

static weft_type *structure(struct parser *parser, const char *place)
{
    struct numbers lengths = {0}, displacements = {0};
    weft_type **members = NULL, *type = NULL;
    int64_t count = 0, end = 0;

    expect(parser, '(', "and the members");
    do {
        weft_type *member = layout(parser);

        members = grow(parser, members, count, sizeof(weft_type *));
        if (parser->status) {
            weft_type_free(member);
            break;
        }
        members[count++] = member;
        push(parser, &lengths, 1);
        push(parser, &displacements, member_place(parser, member, &end));
    } while (accept(parser, ','));
    expect(parser, ')', "or ',' after a member");
    if (!parser->status)
        check_built(parser, place,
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

/* Every element's name, and then every constructor's. */
enum {
    ELEMENT_NAMES = WF_BASIC_COUNT + WF_COUNT(aliases),
    ALL_NAMES = ELEMENT_NAMES + WF_COUNT(constructors) + 1,
};

static const char *name_at(unsigned index)
{
    if (index < ELEMENT_NAMES)
        return index < WF_BASIC_COUNT ? wf_basic_name(index) : aliases[index - WF_BASIC_COUNT].name;
    return index < ALL_NAMES - 1 ? constructors[index - ELEMENT_NAMES].name : "struct";
}

/* Takes the longest name that fits, since "long" also starts "long double". ALL_NAMES if none. */
static unsigned accept_name(struct parser *parser)
{
    const char *start = parser->at, *end = start;
    unsigned found = ALL_NAMES;

    for (unsigned i = 0; i < ALL_NAMES; i++, parser->at = start) {
        if (accept_word(parser, name_at(i)) && parser->at > end) {
            end = parser->at;
            found = i;
        }
    }
    parser->at = end;
    return found;
}

static void fail_unknown(struct parser *parser)
{
    int length = (int)wf_min((int64_t)word_length(parser->at), WORD_MAX);
    const char *nearest = NULL;
    size_t least = 3;

    for (unsigned i = 0; i < ALL_NAMES && length > 2; i++) {
        size_t distance = wf_edit_distance(parser->at, (size_t)length, name_at(i));

        if (distance < least) {
            least = distance;
            nearest = name_at(i);
        }
    }
    if (nearest)
        fail_at(parser, parser->at, WEFT_ERR_ARG, "'%.*s' is unknown; did you mean %s?", length,
                parser->at, nearest);
    else
        fail_at(parser, parser->at, WEFT_ERR_ARG,
                "expected an element such as double, or a constructor such as vector");
}

static weft_type *repetition(struct parser *parser, const char *place)
{
    int64_t count = number(parser, "count");
    weft_type *old, *type = NULL;

    expect(parser, '*', "and a layout after the count");
    old = layout(parser);
    if (!parser->status)
        check_built(parser, place, weft_type_contiguous(count, old, &type));
    weft_type_free(old);
    return type;
}

/* Null after an error. */
static weft_type *layout(struct parser *parser)
{
    const char *place = skip_space(parser);
    weft_type *type = NULL;
    unsigned name;

    if (parser->depth == DEPTH_MAX)
        fail_at(parser, place, WEFT_ERR_LIMIT, "the text nests more than %d deep", DEPTH_MAX);
    if (parser->status)
        return NULL;
    parser->depth++;
    name = accept_name(parser);
    if (name < WF_BASIC_COUNT)
        type = weft_basic_types[name];
    else if (name < ELEMENT_NAMES)
        type = weft_basic_types[aliases[name - WF_BASIC_COUNT].basic];
    else if (name < ALL_NAMES - 1)
        type = call(parser, place, &constructors[name - ELEMENT_NAMES]);
    else if (name < ALL_NAMES)
        type = structure(parser, place);
    else if (isdigit((unsigned char)*place) || *place == '-')
        type = repetition(parser, place);
    else
        fail_unknown(parser);
    parser->depth--;
    return type;
}

int weft_type_parse(const char *text, weft_type **type)
{
    struct parser parser = {.text = text, .at = text};
    weft_type *made;

    if (!text || !type)
        return wf_fail(WEFT_ERR_ARG, "the layout's text or the pointer for its datatype is null");
    made = layout(&parser);
    if (*skip_space(&parser))
        fail_at(&parser, parser.at, WEFT_ERR_ARG, "the layout should end here");
    if (parser.status) {
        weft_type_free(made);
        return parser.status;
    }
    *type = made;
    return weft_type_commit(made);
}
