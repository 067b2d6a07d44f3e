/* The wire decoder on damaged input. Round trips are among the properties. */
#include <string.h>

#include "exercise.h"
#include "model.h"

/* Numbers are zigzag varints: a byte 2n below 128 is n, and 2n - 1 is -n. */
#define HEAD "\x01\x06" /* the format, and 32-bit integers */
#define HUGE "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01"
#define MESSAGE(bytes, cause)                                                                      \
    {                                                                                              \
        bytes, sizeof(bytes) - 1, cause                                                            \
    }

static void malformed_messages_are_refused(void **state)
{
    static const struct {
        const char *bytes;
        size_t length;
        const char *cause;
    } messages[] = {
        MESSAGE("", "format"),
        MESSAGE("\x02\x06\x00\x08\x00\x08\x00", "format"),
        MESSAGE("\x01\x70\x00\x08\x00\x08\x00", "element is unknown"),
        MESSAGE(HEAD, "does not end with a type"),
        MESSAGE(HEAD "\x00\x08\x00\x08", "cut short"),
        MESSAGE(HEAD "\x06", "no known kind"),
        MESSAGE(HEAD "\x00\x08\x00\x06\x00", "whole elements"),
        MESSAGE(HEAD "\x00\x08\x00\x01\x00", "known list"),
        MESSAGE(HEAD "\x00\x08\x00\x08\x12", "too many loops"),
        MESSAGE(HEAD "\x00\x08\x00\x08\x02\x01\x10", "loop is too short"),
        MESSAGE(HEAD "\x00\x08\x00\x08\x02\x06" HUGE, "overflow"),
        MESSAGE(HEAD "\x00\x08" HUGE "\x08\x00", "overflow"),
        MESSAGE(HEAD "\x02" HUGE "\x08\x00", "longer than the message"),
        MESSAGE(HEAD "\x02\x04\x07\x00\x10", "whole elements"),
        MESSAGE(HEAD "\x02\x06\x08\x00" HUGE HUGE, "out of range"),
        MESSAGE(HEAD "\x04\x02\x00\x02\x00", "part is unknown"),
    };

    (void)state;
    for (size_t i = 0; i < WF_COUNT(messages); i++) {
        weft_type *type = NULL;

        assert_int_not_equal(wf_type_from_wire(messages[i].bytes, messages[i].length, &type),
                             WEFT_OK);
        assert_null(type);
        if (!strstr(weft_last_error(), messages[i].cause))
            fail_msg("message %zu: %s", i, weft_last_error());
    }
}

static void damaged_messages_stay_in_bounds(void **state)
{
    int accepted = 0, refused = 0;

    (void)state;
    for (int round = 0; round < rounds(300); round++) {
        const struct wf_wire *wire;
        struct model model;

        seed_round(round);
        model = model_random(WF_BASIC_MIXED);
        assert_ok(wf_type_wire(model.type, &wire));
        for (int attempt = 0; attempt < 10; attempt++) {
            int64_t length = one_in(5) ? between(1, (int64_t)wire->length) : (int64_t)wire->length;
            struct guarded copy = guarded_new(length);
            weft_type *type;

            memcpy(copy.bytes, wire->bytes, copy.length);
            do
                copy.bytes[between(0, length - 1)] ^= (char)(1 << between(0, 7));
            while (one_in(2));
            if (wf_type_from_wire(copy.bytes, copy.length, &type) == WEFT_OK) {
                exercise(type);
                weft_type_free(type);
                accepted++;
            } else {
                refused++;
            }
            guarded_free(&copy);
        }
        model_free(&model);
    }
    assert_true(accepted > 0 && refused > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_messages_are_refused),
        cmocka_unit_test(damaged_messages_stay_in_bounds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
