#include "memory.h"

#include "job.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* Both fit the smallest address space of aarch64. */
#define ARENA_START (UINT64_C(1) << 36)
#define ARENA_BYTES (UINT64_C(1) << 38)

/* The start of a block is filled when it is new, and again when it is freed. */
enum { FILLED_BYTES = 1024, NEW = 0xa5, FREED = 0xdd };
enum { HEAP_STEP = 2 << 20, DENSE_BLOCK = 16 << 10, CLASSES = 48, IN_USE = 0x5a };

/* Lies just before the memory that is handed out. A block has 2^class bytes. */
struct header {
    struct account *account;
    uint64_t size : 40, class : 8, state : 8;
    uint64_t lead : 8; /* from the block's start to this header, in headers */
};

struct mapping {
    struct wf_list link;
    char *base;
    size_t size;
};

struct account *payer;

static char *arena, *arena_top;
static void *free_blocks[CLASSES];
static struct wf_map mappings;
static char **free_stacks;
static size_t free_stack_count, stack_count;
static bool protects;

void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
void __real_free(void *memory);
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
int __wrap_munmap(void *address, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
void *__wrap_reallocarray(void *memory, size_t count, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
char *__wrap_strdup(const char *text);
void __wrap_free(void *memory);

void memory_protect(void)
{
    protects = true;
}

static void open_arena(void)
{
    arena = arena_top = __real_mmap((void *)ARENA_START, ARENA_BYTES, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena == MAP_FAILED)
        job_fail("cannot reserve addresses for the ranks' memory: %s", strerror(errno));
    madvise(arena, ARENA_BYTES, MADV_NOHUGEPAGE);
}

static char *take_pages(size_t size, size_t alignment)
{
    if (!arena)
        open_arena();
    char *base = (char *)wf_align_up((uintptr_t)arena_top, alignment);

    if (size > ARENA_BYTES || base + size > arena + ARENA_BYTES)
        job_fail("the job needs more memory than the simulator has addresses for");
    arena_top = base + wf_align_up(size, (size_t)getpagesize());
    return base;
}

static size_t filled(size_t size)
{
    return size < FILLED_BYTES ? size : FILLED_BYTES;
}

/* A large job runs faster with its small blocks on huge pages. Larger ones are mostly untouched. */
static char *new_block(size_t bytes)
{
    static struct heap {
        char *top, *end;
    } sparse, dense;
    struct heap *heap = setup.is_coarse && bytes <= DENSE_BLOCK ? &dense : &sparse;

    if (bytes >= HEAP_STEP)
        return take_pages(bytes, 1);
    if (bytes > (size_t)(heap->end - heap->top)) {
        heap->top = take_pages(HEAP_STEP, heap == &dense ? HEAP_STEP : 1);
        heap->end = heap->top + HEAP_STEP;
        if (heap == &dense)
            madvise(heap->top, HEAP_STEP, MADV_HUGEPAGE);
    }
    return (heap->top += bytes) - bytes;
}

static char *reuse_block(unsigned class)
{
    char *block = free_blocks[class];
    const size_t checked = filled((size_t)1 << class) - sizeof(struct header);
    const char *filling = block + sizeof(struct header);

    if (*filling != (char)FREED || memcmp(filling, filling + 1, checked - 1) != 0)
        job_fail("memory at %p was written after it was freed", (void *)filling);
    memcpy(&free_blocks[class], block, sizeof *free_blocks);
    return block;
}

static void *take(struct account *account, size_t size, size_t alignment, bool zeroed)
{
    const unsigned class = 64 - (unsigned)__builtin_clzll((size + alignment - 1) | 31);
    const bool is_new = !free_blocks[class];
    char *block = is_new ? new_block((size_t)1 << class) : reuse_block(class);
    struct header *header = (struct header *)wf_align_up((uintptr_t)block + 1, alignment) - 1;

    *header = (struct header){account, size, class, IN_USE,
                              (size_t)((char *)header - block) / sizeof *header};
    if (account)
        account->peak = wf_max(account->peak, account->heap += (int64_t)size);
    if (!zeroed)
        memset(header + 1, NEW, filled(size));
    else if (!is_new)
        memset(header + 1, 0, size);
    return header + 1;
}

void __wrap_free(void *memory)
{
    /* The C library allocates for itself. */
    if ((uintptr_t)memory < (uintptr_t)arena || (uintptr_t)memory >= (uintptr_t)arena_top) {
        __real_free(memory);
        return;
    }
    struct header *place = (struct header *)memory - 1;
    const struct header header = *place;
    char *block = (char *)(place - header.lead);

    if (header.state != IN_USE)
        job_fail("memory at %p was freed twice, or its neighbour overflowed", memory);
    if (header.account)
        header.account->heap -= (int64_t)header.size;
    memset(block, FREED, filled((size_t)1 << header.class));
    memcpy(block, &free_blocks[header.class], sizeof *free_blocks);
    free_blocks[header.class] = block;
}

static void *resize(struct account *account, void *memory, size_t size)
{
    void *larger = take(account, size, sizeof(struct header), false);

    if (memory) {
        const size_t old = ((struct header *)memory)[-1].size;

        memcpy(larger, memory, old < size ? old : size);
        __wrap_free(memory);
    }
    return larger;
}

void *__wrap_malloc(size_t size)
{
    return resize(payer, NULL, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return take(payer, count * size, sizeof(struct header), true);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return resize(payer, memory, size);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return resize(payer, memory, count * size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return take(payer, size, wf_align_up(alignment, sizeof(struct header)), false);
}

char *__wrap_strdup(const char *text)
{
    return memcpy(__wrap_malloc(strlen(text) + 1), text, strlen(text) + 1);
}

void *own_allocate(size_t size)
{
    return take(NULL, size, sizeof(struct header), true);
}

void *own_resize(void *memory, size_t size)
{
    return resize(NULL, memory, size);
}

/* This maps no two keys to one, and only UINT64_MAX to 0. */
static uint64_t scramble(uint64_t key)
{
    return __builtin_bswap64((key + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

void table_add(struct wf_map *table, uint64_t key, void *value)
{
    struct account *const rank = payer;

    payer = NULL;
    wf_map_add(table, scramble(key), value);
    payer = rank;
}

void *table_find(const struct wf_map *table, uint64_t key)
{
    return wf_map_find(table, scramble(key));
}

char *pages_map(struct account *account, size_t size, size_t alignment)
{
    struct mapping *mapping = own_allocate(sizeof *mapping);

    mapping->size = wf_align_up(size, (size_t)getpagesize());
    mapping->base = take_pages(size, alignment);
    wf_list_append(&account->mappings, &mapping->link);
    table_add(&mappings, (uintptr_t)mapping->base, mapping);
    return mapping->base;
}

void pages_unmap(char *base)
{
    struct mapping *mapping = table_find(&mappings, (uintptr_t)base);

    wf_list_remove(&mapping->link);
    if (protects)
        mprotect(base, mapping->size, PROT_NONE);
    else
        madvise(base, mapping->size, MADV_DONTNEED);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    (void)address, (void)protection, (void)flags, (void)offset;
    if (file >= 0 || !payer)
        job_fail("only a rank's anonymous mappings are simulated");
    return pages_map(payer, size, 1);
}

int __wrap_munmap(void *address, size_t size)
{
    (void)size;
    pages_unmap(address);
    return 0;
}

int64_t account_bytes(const struct account *account)
{
    const size_t page = (size_t)getpagesize();
    int64_t bytes = account->heap;

    WF_LIST_EACH (link, &account->mappings) {
        const struct mapping *mapping = WF_CONTAINER(link, struct mapping, link);
        unsigned char *touched = own_allocate(mapping->size / page);

        if (mincore(mapping->base, mapping->size, touched))
            job_fail("cannot tell which pages are in use: %s", strerror(errno));
        for (size_t i = 0; i < mapping->size / page; i++)
            bytes += touched[i] & 1 ? (int64_t)page : 0;
        free(touched);
    }
    return bytes;
}

char *stack_new(size_t size)
{
    const size_t guard = (size_t)getpagesize();
    char *base;

    if (free_stack_count)
        return free_stacks[--free_stack_count];
    if (!(stack_count & (stack_count - 1)))
        free_stacks = own_resize(free_stacks, (2 * stack_count + 1) * sizeof *free_stacks);
    stack_count++;
    base = take_pages(guard + size, 1);
    if (protects)
        mprotect(base, guard, PROT_NONE);
    return base + guard;
}

void stack_free(char *stack)
{
    free_stacks[free_stack_count++] = stack;
}
