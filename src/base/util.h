/* Small helpers that every folder uses. */
#ifndef WF_BASE_UTIL_H
#define WF_BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define WF_COUNT(array) (sizeof(array) / sizeof *(array))
#define WF_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define WF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define WF_INLINE static inline __attribute__((always_inline))
#define WF_NOINLINE __attribute__((noinline))

/* For invariants, never for a caller's input. Only --enable-debug checks them. */
#ifdef WF_DEBUG
#include <assert.h>
#define wf_assert(condition) assert(condition)
#else
#define wf_assert(condition) ((void)sizeof(condition))
#endif

/* Layouts are fixed at compile time, so they allow for the architecture's longest usual line. */
#if defined(__aarch64__) || defined(__powerpc64__)
enum { WF_CACHE_LINE = 128 };
#else
enum { WF_CACHE_LINE = 64 };
#endif

/* Returns the length of this CPU's cache lines. Some virtual machines do not tell it. */
static inline size_t wf_cache_line(void)
{
    const long line = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);

    return line > 0 ? (size_t)line : WF_CACHE_LINE;
}

static inline int64_t wf_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t wf_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* `alignment` is a power of two. */
static inline size_t wf_align_up(size_t value, size_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

/* Makes room for one more entry in an array that doubles. If that fails, the old one stays. */
static inline void *wf_grow(void *array, int64_t count, size_t size)
{
    return count & (count - 1) ? array : reallocarray(array, count ? 2 * (size_t)count : 1, size);
}

/* Address arithmetic that is defined for a null base too, which absolute addresses have. */
static inline char *wf_at(const void *base, int64_t offset)
{
    return (char *)((uintptr_t)base + (uintptr_t)offset);
}

/* memmove() that makes no call for the sizes of most small transfers. */
WF_INLINE void wf_move(void *to, const void *from, size_t bytes)
{
    if (WF_LIKELY(bytes == 8))
        __builtin_memmove(to, from, 8);
    else if (bytes == 4)
        __builtin_memmove(to, from, 4);
    else
        __builtin_memmove(to, from, bytes);
}

/* Of a transfer in fragments of `size` bytes. A short tail joins the last, if a buffer holds both.
 */
static inline int64_t wf_next_fragment(int64_t left, int64_t size, int64_t room)
{
    return left - size <= size / 3 && left <= room ? left : size;
}

#define WF_MILLISECOND INT64_C(1000000)
#define WF_SECOND INT64_C(1000000000)

/* Nanoseconds on a clock that all processes of a host share. */
static inline int64_t wf_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * WF_SECOND + now.tv_nsec;
}

#define WF_HASH_SEED UINT64_C(0xcbf29ce484222325)

/* FNV-1a, for short names. */
static inline uint64_t wf_hash(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
