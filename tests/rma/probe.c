/*
 * probe allocated|created put|get|accumulate ORIGIN_BLOCK TARGET_BLOCK: three transfers from the
 * first rank to the last, in blocks of that many bytes. Prints the path that Weft says they take.
 */
#include "support.h"

enum { BYTES = 256 * KIB, TRANSFERS = 3 };

static weft_type *in_blocks(int64_t block)
{
    weft_type *type;

    OK(weft_type_vector(BYTES / block, block / 8, block / 4, WEFT_INT64, &type));
    OK(weft_type_commit(type));
    return type;
}

int main(int argc, char **argv)
{
    CHECK(argc == 5, "wrong arguments");
    start();
    flavor = strcmp(argv[1], "created") == 0 ? CREATED : ALLOCATED;
    const enum weft_verb verb = argv[2][0] == 'p'   ? WEFT_VERB_PUT
                                : argv[2][0] == 'g' ? WEFT_VERB_GET
                                                    : WEFT_VERB_ACCUMULATE;
    const int rank = ranks - 1;
    weft_type *origin = in_blocks(number(argv[3])), *target = in_blocks(number(argv[4]));
    struct window window = window_open(2 * BYTES, NULL);
    char *data = allocate(2 * BYTES);
    const char *path;

    for (int i = 0; me == 0 && i < TRANSFERS; i++) {
        OK(weft_win_lock(window.win, WEFT_LOCK_SHARED, rank, 0));
        if (verb == WEFT_VERB_PUT)
            OK(weft_put(window.win, data, 1, origin, rank, 0, 1, target));
        else if (verb == WEFT_VERB_GET)
            OK(weft_get(window.win, data, 1, origin, rank, 0, 1, target));
        else
            OK(weft_accumulate(window.win, data, 1, origin, rank, 0, 1, target, WEFT_OP_SUM));
        OK(weft_win_unlock(window.win, rank));
    }
    OK(weft_win_path(window.win, verb, 1, origin, rank, 1, target, &path));
    if (me == 0)
        printf("says path=%s ops=%d bytes=%d\n", path, TRANSFERS, TRANSFERS * BYTES);
    window_close(&window);
    weft_type_free(origin);
    weft_type_free(target);
    free(data);
    return finish();
}
