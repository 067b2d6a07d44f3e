#include "content.h"

#include "construct.h"
#include "error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* WEFT_TYPE_CACHE bounds the bytes of the unused contents, and IDLE_COUNT their number. */
enum { IDLE_COUNT = 1024, FIRST_BUCKETS = 256 };

/* The host is never called under this lock: it calls us under its own when a type dies. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct wf_content *first_buckets[FIRST_BUCKETS], **buckets = first_buckets;
static size_t bucket_count = FIRST_BUCKETS, content_count;

/*
 * Most long index lists never come again, and caching them would give each the page faults of fresh
 * memory. So a large content is cached only if its hash is here from an earlier time.
 */
enum { LARGE = 16 << 10 };
static uint64_t built_before[IDLE_COUNT];

static struct {
    struct wf_content *oldest, *newest;
    size_t count, bytes, most_bytes;
} idle;

static void lock(void)
{
    if (wf_host_threaded())
        pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    if (wf_host_threaded())
        pthread_mutex_unlock(&mutex);
}

/* No product waits for another, which matters to an index list of thousands of words. */
static uint64_t hash_of(const struct wf_recipe *recipe)
{
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t hash = 0;

    for (size_t i = 0; i < recipe->length; i++)
        hash = (hash << 23 | hash >> 41) + (uint64_t)recipe->words[i] * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

static struct wf_content **bucket_of(uint64_t hash)
{
    return &buckets[hash & (bucket_count - 1)];
}

static void insert(struct wf_content *content)
{
    struct wf_content **bucket = bucket_of(content->hash);

    content->next_in_bucket = *bucket;
    *bucket = content;
}

/* If memory is short, the table keeps its size and its chains get longer. */
static void grow(void)
{
    struct wf_content **old = buckets, **more = calloc(2 * bucket_count, sizeof *more);
    size_t old_count = bucket_count;

    if (!more)
        return;
    buckets = more;
    bucket_count *= 2;
    for (size_t i = 0; i < old_count; i++)
        for (struct wf_content *content = old[i], *next; content; content = next) {
            next = content->next_in_bucket;
            insert(content);
        }
    if (old != first_buckets)
        free(old);
}

static void leave_idle(struct wf_content *content)
{
    *(content->older ? &content->older->newer : &idle.oldest) = content->newer;
    *(content->newer ? &content->newer->older : &idle.newest) = content->older;
    idle.count--;
    idle.bytes -= content->weight;
}

static void hold(struct wf_content *content)
{
    if (content->references++ == 0)
        leave_idle(content);
}

static void drop(struct wf_content *content)
{
    if (--content->references > 0)
        return;
    content->older = content->is_novel ? NULL : idle.newest;
    content->newer = content->is_novel ? idle.oldest : NULL;
    *(content->older ? &content->older->newer : &idle.oldest) = content;
    *(content->newer ? &content->newer->older : &idle.newest) = content;
    idle.count++;
    idle.bytes += content->weight;
}

static void evict(struct wf_content *content)
{
    struct wf_content **link = bucket_of(content->hash);

    leave_idle(content);
    while (*link != content)
        link = &(*link)->next_in_bucket;
    *link = content->next_in_bucket;
    content_count--;
    for (size_t i = content->length - content->parts; i < content->length; i++)
        drop(wf_content_at(content->words[i]));
    weft_type_free(content->type);
    free(content);
}

WF_COLD static int add(const struct wf_recipe *recipe, uint64_t hash, struct wf_content **added)
{
    size_t bytes = recipe->length * sizeof *recipe->words;
    struct wf_content *content = malloc(sizeof *content + bytes);
    int64_t most_bytes;

    if (!content)
        return wf_mpi_fail(MPI_ERR_NO_MEM, "out of memory for a datatype");
    if (content_count == 0 && weft_setting("WEFT_TYPE_CACHE", &most_bytes) == WEFT_OK)
        idle.most_bytes = (size_t)most_bytes;
    *content = (struct wf_content){
        .references = 1,
        .weight = 2 * (sizeof *content + bytes), /* the type takes about as much again */
        .hash = hash,
        .lower_bound = recipe->lower_bound,
        .extent = recipe->extent,
        .length = recipe->length,
        .parts = recipe->parts,
    };
    int error = wf_construct(recipe, &content->type);
    if (error) {
        free(content);
        return error;
    }
    memcpy(content->words, recipe->words, bytes);
    for (size_t i = recipe->length - recipe->parts; i < recipe->length; i++) {
        struct wf_content *part = wf_content_at(recipe->words[i]);

        hold(part);
        /* The sum stops at the cache's size, since shared parts could double it at every level. */
        if (content->weight <= idle.most_bytes)
            content->weight += part->weight;
    }
    if (content->weight > LARGE) {
        content->is_novel = built_before[hash % IDLE_COUNT] != hash;
        built_before[hash % IDLE_COUNT] = hash;
    }
    /* A chain of two would mostly cost a mispredicted branch. */
    if (++content_count > bucket_count / 8)
        grow();
    insert(content);
    *added = content;
    return MPI_SUCCESS;
}

/* The bounds count too, because MPI_LB and MPI_UB, for example, have the same words. */
static bool matches(const struct wf_content *content, const struct wf_recipe *recipe, uint64_t hash)
{
    return content->hash == hash && content->length == recipe->length &&
           content->lower_bound == recipe->lower_bound && content->extent == recipe->extent &&
           memcmp(content->words, recipe->words, recipe->length * sizeof *recipe->words) == 0;
}

int wf_content_get(const struct wf_recipe *recipe, struct wf_content **content)
{
    uint64_t hash = hash_of(recipe);
    int error = MPI_SUCCESS;

    lock();
    struct wf_content *found = *bucket_of(hash);
    while (found && !matches(found, recipe, hash))
        found = found->next_in_bucket;
    if (found)
        hold(*content = found);
    else
        error = add(recipe, hash, content);
    unlock();
    return error;
}

int wf_content_commit(struct wf_content *content)
{
    int result = WEFT_OK;

    if (atomic_load_explicit(&content->committed, memory_order_acquire))
        return MPI_SUCCESS;
    lock(); /* another thread may be building on this type */
    if (!content->committed) {
        result = weft_type_commit(content->type);
        content->committed = result == WEFT_OK;
    }
    unlock();
    return wf_mpi_class(result);
}

void wf_content_release(struct wf_content *content)
{
    lock();
    drop(content);
    while (idle.count > IDLE_COUNT || idle.bytes > idle.most_bytes ||
           (idle.oldest && idle.oldest->is_novel))
        evict(idle.oldest);
    unlock();
}

void wf_content_purge(void)
{
    lock();
    while (idle.oldest)
        evict(idle.oldest);
    unlock();
}
