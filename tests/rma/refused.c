/* refused CLASS CAUSE: starting a team and a window must fail here, with that class and cause. */
#include "support.h"

int main(int argc, char **argv)
{
    weft_team *team = NULL;
    weft_win *win;
    void *base;

    CHECK(argc == 3, "wrong arguments");
    REFUSED(weft_team_world(&team), WEFT_ERR_STATE, "weft_init");
    OK(weft_init(NULL));
    int result = weft_team_world(&team);
    if (result == WEFT_OK)
        result = weft_win_allocate(team, MIB, 1, NULL, &base, &win);
    if (result == WEFT_OK)
        result = weft_win_create(team, base, MIB, 1, NULL, &win);
    CHECK(strstr(weft_strerror(result), argv[1]) && strstr(weft_last_error(), argv[2]),
          "got \"%s\" (%s)", weft_strerror(result), weft_last_error());
    if (team)
        OK(weft_team_free(team));
    OK(weft_finalize());
    puts("refused");
    return 0;
}
