/* What the datatype tests share: seeded numbers, guarded memory, and a run for each variant. */
#ifndef TESTS_DTYPE_SUPPORT_H
#define TESTS_DTYPE_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/util.h"
#include "dtype/dtype.h"

#define assert_ok(call) assert_int_equal(call, WEFT_OK)
#define LIST(...) ((const int64_t[]){__VA_ARGS__})

/* TEST_SEED and TEST_ROUNDS (a percentage of the usual number) vary a run. */
int rounds(int usual);
void seed_round(int round);
int64_t between(int64_t least, int64_t most);
bool one_in(int chances);
void fill_random(void *bytes, size_t length);

/* Memory whose first or last byte, at random, lies against an inaccessible page. */
struct guarded {
    char *bytes, *mapping;
    size_t length, mapped;
};

struct guarded guarded_new(int64_t length);
void guarded_free(struct guarded *memory);

/* A committed type from the text form. */
weft_type *parsed(const char *text);

/* Runs the tests in one child process for each value of WEFT_SIMD that the CPU supports. */
int run_each_variant(const struct CMUnitTest *tests, size_t count);

#endif
