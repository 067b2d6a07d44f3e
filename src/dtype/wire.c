/*
 * The wire form: a format byte, the element, and then records, each of which may name earlier ones
 * by number. The last is the type itself. Numbers are zigzag varints.
 *
 *   TYPE   extent offset leaf depth {count stride}...   leaf: a block's length, or -1 - list
 *   BLOCKS count length {gap [length]}...               lengths follow only if the first is 0
 *   PARTS  count {gap items type}...                    gap: the offset less the one before
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "dtype/layout.h"

enum { FORMAT = 1, NUMBER_MAX = 10, TYPE_NUMBERS = 5 + 2 * WF_LOOPS };
enum record { RECORD_TYPE, RECORD_BLOCKS, RECORD_PARTS };

/* The bytes follow their struct wf_wire in one allocation. */
struct writer {
    unsigned char *memory;
    size_t used, capacity;
    int64_t records;
    void *written; /* a tree of struct written, so that what is shared travels once */
};

struct written {
    const void *object;
    int64_t record;
};

static bool reserve(struct writer *writer, int64_t numbers)
{
    size_t need = writer->used + (size_t)numbers * NUMBER_MAX;
    unsigned char *memory;

    if (need <= writer->capacity)
        return true;
    need += writer->capacity;
    memory = realloc(writer->memory, need);
    if (!memory)
        return false;
    writer->memory = memory;
    writer->capacity = need;
    return true;
}

WF_INLINE unsigned char *put(unsigned char *at, int64_t number)
{
    uint64_t bits = ((uint64_t)number << 1) ^ (number < 0 ? UINT64_MAX : 0);

    for (; bits >= 0x80; bits >>= 7)
        *at++ = (unsigned char)(bits | 0x80);
    *at = (unsigned char)bits;
    return at + 1;
}

static int64_t end_record(struct writer *writer, const unsigned char *end)
{
    writer->used = (size_t)(end - writer->memory);
    return writer->records++;
}

static int compare_written(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct written *)a)->object;
    uintptr_t right = (uintptr_t)((const struct written *)b)->object;

    return (left > right) - (left < right);
}

/* These return the object's record, or -1 without memory. */
typedef int64_t write_fn(struct writer *writer, const void *object);
static write_fn write_type;

static int64_t write_once(struct writer *writer, const void *object, write_fn *write)
{
    struct written **found = tfind(&(struct written){object, 0}, &writer->written, compare_written);
    struct written *entry;
    int64_t record;

    if (found)
        return (*found)->record;
    record = write(writer, object);
    if (record < 0 || !(entry = malloc(sizeof *entry)))
        return -1;
    *entry = (struct written){object, record};
    if (tsearch(entry, &writer->written, compare_written))
        return record;
    free(entry);
    return -1;
}

static int64_t write_list(struct writer *writer, const void *object)
{
    const struct wf_list *list = object;
    unsigned char *at;

    for (int64_t i = 0; list->parts && i < list->count; i++) {
        if (write_once(writer, list->parts[i].type, write_type) < 0)
            return -1;
    }
    if (!reserve(writer, 3 + 3 * list->count))
        return -1;
    at = put(writer->memory + writer->used, list->parts ? RECORD_PARTS : RECORD_BLOCKS);
    at = put(at, list->count);
    if (!list->parts)
        at = put(at, list->length);
    for (int64_t i = 0; i < list->count; i++) {
        at = put(at, i ? list->offsets[i] - list->offsets[i - 1] : 0);
        if (list->parts) {
            at = put(at, list->parts[i].count);
            at = put(at, write_once(writer, list->parts[i].type, write_type));
        } else if (!list->length) {
            at = put(at, wf_list_length(list, i));
        }
    }
    return end_record(writer, at);
}

static int64_t write_type(struct writer *writer, const void *object)
{
    const weft_type *type = object;
    const struct wf_shape *shape = &type->shape;
    int64_t list = shape->list ? write_once(writer, shape->list, write_list) : 0;
    unsigned char *at;

    if (list < 0 || !reserve(writer, TYPE_NUMBERS))
        return -1;
    at = put(writer->memory + writer->used, RECORD_TYPE);
    at = put(at, type->facts.extent);
    at = put(at, shape->offset);
    at = put(at, shape->list ? -1 - list : shape->leaf);
    at = put(at, shape->depth);
    for (int d = 0; d < shape->depth; d++)
        at = put(put(at, shape->loops[d].count), shape->loops[d].stride);
    return end_record(writer, at);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

static uint64_t hash_bytes(const unsigned char *bytes, size_t length)
{
    uint64_t hash = length, word;

    for (; length >= sizeof word; length -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | bytes[length - 1];
    return mix(mix(hash, word), 0);
}

static struct wf_wire *encode(const weft_type *type)
{
    struct writer writer = {.used = sizeof(struct wf_wire)};
    struct wf_wire *wire;
    bool done = reserve(&writer, 2 + TYPE_NUMBERS);

    if (done) {
        writer.memory[writer.used++] = FORMAT;
        writer.memory[writer.used++] = type->facts.basic;
        done = write_type(&writer, type) >= 0;
    }
    if (writer.written)
        tdestroy(writer.written, free);
    if (!done) {
        free(writer.memory);
        return NULL;
    }
    wire = type->shape.list ? realloc(writer.memory, writer.used) : NULL;
    if (!wire)
        wire = (struct wf_wire *)(void *)writer.memory;
    wire->bytes = wire + 1;
    wire->length = writer.used - sizeof *wire;
    wire->hash = hash_bytes(wire->bytes, wire->length);
    return wire;
}

int wf_type_wire(const weft_type *type, const struct wf_wire **wire)
{
    _Atomic(struct wf_wire *) *cache = &((weft_type *)type)->wire;
    struct wf_wire *known = atomic_load_explicit(cache, memory_order_acquire);

    if (!known) {
        struct wf_wire *made = encode(type);

        if (!made)
            return wf_fail_memory("a datatype's wire form");
        if (atomic_compare_exchange_strong(cache, &known, made))
            known = made;
        else
            free(made);
    }
    *wire = known;
    return WEFT_OK;
}

/* One of the two is set. */
struct decoded {
    weft_type *type;
    struct wf_list *list;
};

struct reader {
    const unsigned char *at, *end;
    bool broken; /* a number ran past the end or past 64 bits, and read as 0 */
    unsigned basic;
    int64_t grain; /* every block holds whole elements of this size */
    struct decoded *records;
    int64_t count, capacity;
};

#define malformed(why) wf_fail(WEFT_ERR_TYPE, "a datatype from another rank is malformed: %s", why)

static int64_t get(struct reader *reader)
{
    uint64_t bits = 0;

    for (int shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        unsigned char byte = *reader->at++;

        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)((bits >> 1) ^ (0 - (bits & 1)));
    }
    reader->broken = true;
    return 0;
}

static struct decoded earlier(const struct reader *reader, int64_t record)
{
    return record >= 0 && record < reader->count ? reader->records[record] : (struct decoded){0};
}

static int read_shape(struct reader *reader, struct wf_shape *shape)
{
    int64_t offset = get(reader), leaf = get(reader), depth = get(reader);
    struct wf_list *list = leaf < 0 ? earlier(reader, -1 - leaf).list : NULL;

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

static int read_entries(struct reader *reader, struct wf_list *list, int64_t count)
{
    int64_t common = list->parts ? 0 : get(reader), offset = 0;

    for (int64_t i = 0; i < count; i++) {
        int64_t gap = get(reader), length = common ? common : get(reader), size = length, total;
        weft_type *type = list->parts ? earlier(reader, get(reader)).type : NULL;

        if (list->parts && (!type || wf_multiply(length, type->facts.size, &size)))
            return malformed("a part is unknown or too large");
        if (size <= 0 || size % reader->grain != 0)
            return malformed("an entry is not whole elements");
        if ((i == 0 && gap != 0) || wf_add(offset, gap, &offset) ||
            wf_add(list->starts[i], size, &total))
            return malformed("an entry is out of range");
        if (type)
            wf_list_add_part(list, offset, length, type);
        else
            wf_list_add_block(list, offset, length);
    }
    return wf_list_seal(list);
}

static int read_list(struct reader *reader, bool parts, struct wf_list **result)
{
    int64_t count = get(reader);
    struct wf_list *list;
    int status;

    /* Each entry takes a byte at least, so memory follows the message's length. */
    if (count < 1 || count > reader->end - reader->at)
        return malformed("a list is empty or longer than the message");
    list = wf_list_new(count, parts);
    if (!list)
        return wf_fail_memory("a datatype's list of blocks");
    status = read_entries(reader, list, count);
    if (status)
        wf_list_release(list);
    else
        *result = list;
    return status;
}

static int read_record(struct reader *reader)
{
    struct decoded record = {0};
    int64_t kind = get(reader);
    int status;

    if (reader->count == reader->capacity) {
        int64_t capacity = 2 * reader->capacity + 4;
        struct decoded *records = reallocarray(reader->records, (size_t)capacity, sizeof *records);

        if (!records)
            return wf_fail_memory("a datatype");
        reader->records = records;
        reader->capacity = capacity;
    }
    if (kind == RECORD_TYPE)
        status = read_type(reader, &record.type);
    else if (kind == RECORD_BLOCKS || kind == RECORD_PARTS)
        status = read_list(reader, kind == RECORD_PARTS, &record.list);
    else
        status = malformed("a record is of no known kind");
    if (!status)
        reader->records[reader->count++] = record;
    return reader->broken ? malformed("it is cut short") : status;
}

static int read_records(struct reader *reader, weft_type **type)
{
    weft_type *last;

    while (reader->at < reader->end) {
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

    if (length < 2 || header[0] != FORMAT || header[1] > WF_BASIC_NONE)
        return malformed("its format or element is unknown");
    reader.at = header + 2;
    reader.end = header + length;
    reader.basic = header[1];
    if (reader.basic < WF_BASIC_COUNT && weft_basic_types[reader.basic]->facts.contiguous)
        reader.grain = weft_basic_types[reader.basic]->facts.size;
    status = read_records(&reader, type);
    for (int64_t i = 0; i < reader.count; i++) {
        weft_type_free(reader.records[i].type);
        wf_list_release(reader.records[i].list);
    }
    free(reader.records);
    return status;
}
