/* Rebuilds a type from its wire form, trusting nothing. */
#include <stdlib.h>

#include "dtype/text/wire.h"

/* A decoded record is either a list or a type, and the other member is null. */
struct decoded {
    weft_type *type;
    struct wf_blocklist *list;
};

struct input {
    const unsigned char *at, *end;
    bool broken; /* a number ran past the end or past 64 bits, and read as 0 */
};

struct reader {
    struct input input;
    unsigned basic;
    int64_t grain; /* every block holds whole elements of this size */
    struct decoded *records;
    int64_t count;
};

#define malformed(why) wf_fail(WEFT_ERR_TYPE, "a datatype from another rank is malformed: %s", why)

WF_INLINE int64_t take(struct input *input)
{
    uint64_t bits = 0;

    for (int shift = 0; shift < 64 && input->at < input->end; shift += 7) {
        unsigned char byte = *input->at++;

        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)((bits >> 1) ^ (0 - (bits & 1)));
    }
    input->broken = true;
    return 0;
}

static int64_t get(struct reader *reader)
{
    return take(&reader->input);
}

static struct decoded earlier(const struct reader *reader, int64_t record)
{
    return record >= 0 && record < reader->count ? reader->records[record] : (struct decoded){0};
}

static int read_shape(struct reader *reader, struct wf_shape *shape)
{
    int64_t offset = get(reader), leaf = get(reader), depth = get(reader);
    struct wf_blocklist *list = leaf < 0 ? earlier(reader, -1 - leaf).list : NULL;

    if (leaf < 0 ? !list : leaf % reader->grain != 0)
        return malformed("a leaf is neither whole elements nor a known list");
    if (depth < 0 || depth > WF_LOOPS)
        return malformed("too many loops");
    if (list) {
        atomic_fetch_add_explicit(&list->references, 1, memory_order_relaxed);
        wf_shape_of_list(shape, list);
    } else {
        wf_shape_of_block(shape, leaf);
    }
    shape->offset = offset;
    while (depth-- > 0) {
        int64_t count = get(reader), stride = get(reader);
        int status =
            count < 2 ? malformed("a loop is too short") : wf_shape_repeat(shape, count, stride);

        if (status)
            return status;
    }
    return WEFT_OK;
}

static int read_type(struct reader *reader, weft_type **type)
{
    weft_type *draft = wf_draft(NULL);
    int status;

    if (!draft)
        return wf_fail_memory("a datatype");
    draft->facts.basic = (uint8_t)reader->basic;
    status = wf_draft_resize(draft, 0, get(reader));
    return wf_draft_finish(draft, status ? status : read_shape(reader, &draft->shape), type);
}

/* A list may be long, so this keeps its place in local variables. */
static int read_entries(struct reader *reader, struct wf_blocklist *list, int64_t count)
{
    const int64_t common = list->parts ? 0 : get(reader);
    struct input input = reader->input;
    int64_t offset = 0, total = 0, whole = 0; /* is the last size that had whole elements */
    const char *fault = NULL;

    for (int64_t i = 0; i < count; i++) {
        int64_t gap = take(&input), length = common ? common : take(&input), size = length;
        weft_type *type = list->parts ? earlier(reader, take(&input)).type : NULL;

        if (list->parts && (!type || wf_multiply(length, type->facts.size, &size)))
            fault = "a part is unknown or too large";
        else if (size <= 0 || (size != whole && size % reader->grain != 0))
            fault = "an entry is not whole elements";
        else if ((i == 0 && gap != 0) || wf_add(offset, gap, &offset) ||
                 wf_add(total, size, &total))
            fault = "an entry is out of range";
        if (fault)
            break;
        whole = size;
        if (type)
            list->parts[i] = (struct wf_part){length, weft_type_retain(type)};
        list->offsets[i] = offset;
        list->starts[i + 1] = total;
        list->count = i + 1;
    }
    reader->input = input;
    return fault ? malformed(fault) : wf_blocklist_seal(list);
}

static int read_list(struct reader *reader, bool parts, struct wf_blocklist **result)
{
    int64_t count = get(reader);
    struct wf_blocklist *list;
    int status;

    /*
     * Each entry takes at least a byte, so a short message cannot make this allocate much memory.
     */
    if (count < 1 || count > reader->input.end - reader->input.at)
        return malformed("a list is empty or longer than the message");
    list = wf_blocklist_new(count, parts);
    if (!list)
        return wf_fail_memory("a datatype's list of blocks");
    status = read_entries(reader, list, count);
    if (status)
        wf_blocklist_release(list);
    else
        *result = list;
    return status;
}

static int read_record(struct reader *reader)
{
    struct decoded record = {0};
    int64_t kind = get(reader);
    struct decoded *records = wf_grow(reader->records, reader->count, sizeof *records);
    int status;

    if (!records)
        return wf_fail_memory("a datatype");
    reader->records = records;
    if (kind == WF_FORM_TYPE)
        status = read_type(reader, &record.type);
    else if (kind == WF_FORM_BLOCKS || kind == WF_FORM_PARTS)
        status = read_list(reader, kind == WF_FORM_PARTS, &record.list);
    else
        status = malformed("a record is of no known kind");
    if (!status)
        reader->records[reader->count++] = record;
    return reader->input.broken ? malformed("it is cut short") : status;
}

static int read_records(struct reader *reader, weft_type **type)
{
    weft_type *last;

    while (reader->input.at < reader->input.end) {
        int status = read_record(reader);

        if (status)
            return status;
    }
    last = earlier(reader, reader->count - 1).type;
    if (!last)
        return malformed("it does not end with a type");
    if (last->facts.size % last->facts.element_size != 0 ||
        (reader->basic == WF_BASIC_NONE && last->facts.size != 0))
        return malformed("its size does not suit its element");
    *type = weft_type_retain(last);
    return weft_type_commit(last);
}

int wf_type_from_wire(const void *bytes, size_t length, weft_type **type)
{
    const unsigned char *header = bytes;
    struct reader reader = {.grain = 1};
    int status;

    if (length < 2 || header[0] != WF_WIRE_FORMAT || header[1] > WF_BASIC_NONE)
        return malformed("its format or element is unknown");
    reader.input.at = header + 2;
    reader.input.end = header + length;
    reader.basic = header[1];
    if (reader.basic < WF_BASIC_COUNT && weft_basic_types[reader.basic]->facts.contiguous)
        reader.grain = weft_basic_types[reader.basic]->facts.size;
    status = read_records(&reader, type);
    for (int64_t i = 0; i < reader.count; i++) {
        weft_type_free(reader.records[i].type);
        wf_blocklist_release(reader.records[i].list);
    }
    free(reader.records);
    return status;
}
