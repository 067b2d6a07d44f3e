/* A user's program, valid as C and as C++, that knows only the installed header and library. */
#include <stdio.h>
#include <weft.h>

int main(void)
{
    const int values[3] = {1, 2, 3};
    weft_team *team;
    weft_type *type;
    weft_win *win;
    void *base;

    if (weft_init(NULL) || weft_team_world(&team) ||
        weft_type_parse("vector(3, 1, 2, int)", &type) ||
        weft_win_allocate(team, 5 * sizeof(int), 1, NULL, &base, &win) || weft_win_fence(win, 0) ||
        weft_put(win, values, 3, WEFT_INT, 0, 0, 1, type) || weft_win_fence(win, 0)) {
        fprintf(stderr, "%s\n", weft_last_error());
        return 1;
    }
    printf("%d %d %d\n", ((int *)base)[0], ((int *)base)[2], ((int *)base)[4]);
    weft_type_free(type);
    return weft_win_free(win) || weft_team_free(team) || weft_finalize();
}
