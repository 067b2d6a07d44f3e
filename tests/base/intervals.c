/* The tree of intervals, against a plain array. */
#include "base/intervals.h"

#include "../support/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { SPACES = 3, CELLS = 400, LONGEST = 6 };

static struct wf_interval nodes[SPACES][CELLS], *owners[SPACES][CELLS + LONGEST];

static void mark(const struct wf_interval *interval, struct wf_interval *owner)
{
    for (uintptr_t cell = interval->low; cell < interval->high; cell++)
        owners[interval->space][cell] = owner;
}

static void random_steps(void **state)
{
    struct wf_interval *root = NULL;
    uint64_t seed = 1;

    (void)state;
    for (int step = 0; step < 200000; step++) {
        const int space = (int)(random_next(&seed) % SPACES);
        const uintptr_t low = random_next(&seed) % CELLS,
                        high = low + 1 + random_next(&seed) % LONGEST;
        struct wf_interval *found = wf_intervals_find(&root, space, low, high);
        int taken = 0, matches = 0;

        for (uintptr_t cell = low; cell < high; cell++) {
            taken += owners[space][cell] != NULL;
            matches += owners[space][cell] == found;
        }
        assert_true(found ? matches : !taken);
        /* So that what is added or removed is not at the root. */
        wf_intervals_find(&root, step % SPACES, 0, 1 + random_next(&seed) % CELLS);
        if (!found) {
            nodes[space][low] = (struct wf_interval){.space = space, .low = low, .high = high};
            wf_intervals_add(&root, &nodes[space][low]);
            mark(&nodes[space][low], &nodes[space][low]);
        } else if (step % 3 == 0) {
            wf_intervals_remove(&root, found);
            mark(found, NULL);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_steps)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
