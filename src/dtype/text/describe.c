/* A layout and its kernel, in words. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "dtype/walk/walk.h"

enum { ENTRIES_SHOWN = 6 };

struct text {
    char *at;
    size_t room;
};

static __attribute__((format(printf, 2, 3))) void append(struct text *text, const char *format, ...)
{
    va_list arguments;
    size_t length;

    va_start(arguments, format);
    length = (size_t)vsnprintf(text->at, text->room, format, arguments);
    va_end(arguments);
    if (length >= text->room)
        length = text->room - 1;
    text->at += length;
    text->room -= length;
}

static void describe_items(struct text *text, const weft_type *type, int64_t count, int64_t offset);

static void describe_list(struct text *text, const struct wf_blocklist *list)
{
    append(text, "{ ");
    for (int64_t i = 0; i < list->count && i < ENTRIES_SHOWN && text->room > 1; i++) {
        append(text, "%s", i ? ", " : "");
        if (list->parts)
            describe_items(text, list->parts[i].type, list->parts[i].count, list->offsets[i]);
        else
            append(text, "%" PRId64 " B at %" PRId64, wf_blocklist_length(list, i),
                   list->offsets[i]);
    }
    if (list->count > ENTRIES_SHOWN)
        append(text, ", and %" PRId64 " more", list->count - ENTRIES_SHOWN);
    append(text, " }");
}

static void describe_items(struct text *text, const weft_type *type, int64_t count, int64_t offset)
{
    struct wf_nest nest;

    wf_nest_of(type, count, &nest);
    for (int d = nest.depth - 1; d >= 0; d--)
        append(text, "%" PRId64 " x (", nest.loops[d].count);
    if (type->shape.list)
        describe_list(text, type->shape.list);
    else
        append(text, "%" PRId64 " B", nest.leaf);
    for (int d = 0; d < nest.depth; d++)
        append(text, ") every %" PRId64, nest.loops[d].stride);
    if (offset)
        append(text, " at %" PRId64, offset);
}

void wf_type_describe(const weft_type *type, char *text, size_t room)
{
    if (room > 0)
        describe_items(&(struct text){text, room}, type, 1, type->shape.offset);
}

const char *wf_type_kernel(const weft_type *type)
{
    static const char *const names[] = {
        [WF_METHOD_ROWS] = "strided blocks",       [WF_METHOD_FIELDS] = "strided fields",
        [WF_METHOD_STRUCT_LOOPS] = "struct loops", [WF_METHOD_SHUFFLE] = "masked shuffle",
        [WF_METHOD_TILES] = "tiled transpose",
    };
    const struct wf_blocklist *list = type->shape.list;
    struct wf_walk walk;

    if (type->facts.contiguous)
        return "memcpy";
    wf_walk_plan(&walk, wf_copying(), type, 1, WF_FROM_LAID, type->facts.size);
    if (walk.method != WF_METHOD_LEAVES)
        return names[walk.method];
    if (list->parts)
        return list->scattered ? "scattered fields" : "part by part";
    return list->length ? "index list" : "ragged list";
}
