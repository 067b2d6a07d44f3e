/* Values as people type them. */
#include "base/text.h"
#include "base/util.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { REFUSED = -99 };

struct example {
    const char *text;
    int64_t value;
};

static void try_all(bool (*parse)(const char *, int64_t *), const struct example *examples)
{
    for (; examples->text; examples++) {
        int64_t value = REFUSED;

        if (parse(examples->text, &value) != (examples->value != REFUSED) ||
            value != examples->value)
            fail_msg("\"%s\" gave %lld", examples->text, (long long)value);
    }
}

#define TRY_ALL(parse, ...) try_all(parse, (const struct example[]){__VA_ARGS__, {NULL, 0}})

static void sizes(void **state)
{
    (void)state;
    TRY_ALL(wf_parse_bytes, {"0", 0}, {"12 bytes", 12}, {"64k", 65536}, {" 64 KiB\n", 65536},
            {"64KB", 65536}, {"1.5M", 3 << 19}, {".5k", 512}, {"8G", INT64_C(8) << 30},
            {"", REFUSED}, {"k", REFUSED}, {".", REFUSED}, {"-1", REFUSED}, {"1.2.3", REFUSED},
            {"64 kilos", REFUSED}, {"6 4", REFUSED}, {"99999999999999999999G", REFUSED});
}

static void durations(void **state)
{
    (void)state;
    TRY_ALL(wf_parse_duration, {"30", 30 * WF_SECOND}, {"0.25 s", 250 * WF_MILLISECOND},
            {"500MS", 500 * WF_MILLISECOND}, {"2min", 120 * WF_SECOND}, {"1h", 3600 * WF_SECOND},
            {"soon", REFUSED}, {"3k", REFUSED}, {"9999999999h", REFUSED});
}

static void booleans(void **state)
{
    (void)state;
    TRY_ALL(wf_parse_bool, {"1", 1}, {" Yes ", 1}, {"ON", 1}, {"true", 1}, {"0", 0}, {"no", 0},
            {"Off", 0}, {"FALSE", 0}, {"", REFUSED}, {"2", REFUSED}, {"tru", REFUSED});
}

static bool parse_colours(const char *text, int64_t *value)
{
    return wf_parse_set(text, "red|green|blue", value);
}

static void sets(void **state)
{
    char text[16];

    (void)state;
    TRY_ALL(parse_colours, {"red", 1}, {"Blue , red", 5}, {"green,green", 2}, {"", REFUSED},
            {"red,", REFUSED}, {"red,pink", REFUSED}, {"red|green", REFUSED});
    wf_format_set(5, "red|green|blue", text, sizeof text);
    assert_string_equal(text, "red,blue");
    wf_format_set(0, "red|green|blue", text, sizeof text);
    assert_string_equal(text, "");
    memset(text, 'x', sizeof text);
    wf_format_set(7, "red|green|blue", text, 6);
    assert_memory_equal(text, "red,g\0x", 7);
}

static void edit_distances(void **state)
{
    (void)state;
    assert_int_equal(wf_edit_distance("weft_path=1", 9, "WEFT_PATH"), 0);
    assert_int_equal(wf_edit_distance("kitten", 6, "sitting"), 3);
    assert_int_equal(wf_edit_distance("", 0, "abc"), 3);
    assert_int_equal(wf_edit_distance("abc", 3, ""), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes), cmocka_unit_test(durations),      cmocka_unit_test(booleans),
        cmocka_unit_test(sets),  cmocka_unit_test(edit_distances),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
