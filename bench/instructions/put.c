/* Rank 0 puts 8 bytes to rank 1 PUTS times, with a flush after every so many (the argument). */
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

enum { PUTS = 64000 };

static void must(int result)
{
    if (result) {
        fprintf(stderr, "put: %s\n", weft_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    const long burst = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    weft_team *team;
    weft_win *win;
    void *base;

    must(weft_init(NULL));
    must(weft_team_world(&team));
    must(weft_win_allocate(team, 8 * burst, 8, NULL, &base, &win));
    must(weft_win_lock_all(win, WEFT_MODE_NOCHECK));
    for (int64_t i = 0; weft_team_rank(team) == 0 && i < PUTS; i++) {
        must(weft_put(win, &i, 1, WEFT_INT64, 1, i % burst, 1, WEFT_INT64));
        if ((i + 1) % burst == 0)
            must(weft_win_flush(win, 1));
    }
    must(weft_win_unlock_all(win));
    must(weft_win_free(win));
    must(weft_team_free(team));
    must(weft_finalize());
    return EXIT_SUCCESS;
}
