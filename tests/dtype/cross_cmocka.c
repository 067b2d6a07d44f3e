/* The few cmocka calls that these tests make, for a target that has no build of its library. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

void _fail(const char *const file, const int line)
{
    fprintf(stderr, "%s:%d: failed\n", file, line);
    exit(EXIT_FAILURE);
}

void print_error(const char *const format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

#define CHECK(name, condition, ...)                                                                \
    void _assert_##name(__VA_ARGS__, const char *const file, const int line)                       \
    {                                                                                              \
        if (!(condition))                                                                          \
            _fail(file, line);                                                                     \
    }

CHECK(true, value &&text, const uintmax_t value, const char *const text)
CHECK(int_equal, a == b, const uintmax_t a, const uintmax_t b)
CHECK(int_not_equal, a != b, const uintmax_t a, const uintmax_t b)
CHECK(in_range, a >= low && a <= high, const uintmax_t a, const uintmax_t low, const uintmax_t high)
CHECK(string_equal, strcmp(a, b) == 0, const char *const a, const char *const b)
CHECK(memory_equal, memcmp(a, b, size) == 0, const void *const a, const void *const b,
      const size_t size)

int _cmocka_run_group_tests(const char *group, const struct CMUnitTest *const tests,
                            const size_t count, CMFixtureFunction setup, CMFixtureFunction teardown)
{
    for (size_t i = 0; i < count; i++) {
        tests[i].test_func(NULL);
        printf("%s: %s passed\n", group, tests[i].name);
    }
    return setup || teardown;
}
