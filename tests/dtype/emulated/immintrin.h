/* The AVX-512 intrinsics that the kernels use, in plain C. A masked-off byte is never touched. */
#ifndef TESTS_DTYPE_EMULATED_IMMINTRIN_H
#define TESTS_DTYPE_EMULATED_IMMINTRIN_H

#include <stdint.h>
#include <string.h>

typedef union {
    uint8_t bytes[64];
    uint32_t words[16];
} __m512i;
typedef uint16_t __mmask16;

static inline uint64_t _bzhi_u64(uint64_t bits, unsigned count)
{
    return (count & 0xff) < 64 ? bits & ((UINT64_C(1) << (count & 0xff)) - 1) : bits;
}

static inline void copy_masked(void *to, const void *from, uint64_t mask, size_t unit)
{
    for (size_t at = 0; mask; mask >>= 1, at += unit) {
        if (mask & 1)
            memcpy((char *)to + at, (const char *)from + at, unit);
    }
}

static inline __m512i load_masked(const void *from, uint64_t mask, size_t unit)
{
    __m512i result = {0};

    copy_masked(&result, from, mask, unit);
    return result;
}

static inline void store_masked(void *to, uint64_t mask, __m512i value, size_t unit)
{
    copy_masked(to, &value, mask, unit);
}

#define _mm512_loadu_si512(from) load_masked(from, 1, 64)
#define _mm512_maskz_loadu_epi8(mask, from) load_masked(from, mask, 1)
#define _mm512_maskz_loadu_epi32(mask, from) load_masked(from, mask, 4)
#define _mm512_mask_storeu_epi8(to, mask, value) store_masked(to, mask, value, 1)
#define _mm512_mask_storeu_epi32(to, mask, value) store_masked(to, mask, value, 4)

static inline __m512i _mm512_set1_epi32(uint32_t word)
{
    __m512i result;

    for (int i = 0; i < 16; i++)
        result.words[i] = word;
    return result;
}

static inline __m512i _mm512_add_epi32(__m512i a, __m512i b)
{
    for (int i = 0; i < 16; i++)
        a.words[i] += b.words[i];
    return a;
}

static inline __m512i _mm512_permutexvar_epi8(__m512i order, __m512i a)
{
    for (int i = 0; i < 64; i++)
        order.bytes[i] = a.bytes[order.bytes[i] % 64];
    return order;
}

static inline __m512i _mm512_permutex2var_epi32(__m512i a, __m512i order, __m512i b)
{
    for (int i = 0; i < 16; i++)
        order.words[i] = (order.words[i] & 16 ? &b : &a)->words[order.words[i] % 16];
    return order;
}

#endif
