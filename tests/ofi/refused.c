/* refused TEXT...: creating a window must fail on every rank, with each TEXT in the cause. */
#include "../rma/support.h"

int main(int argc, char **argv)
{
    weft_win *win;
    void *base;

    start();
    CHECK(weft_win_allocate(world, 8, 1, NULL, &base, &win) != WEFT_OK, "the window was created");
    for (int i = 1; i < argc; i++)
        CHECK(strstr(weft_last_error(), argv[i]), "\"%s\" lacks \"%s\"", weft_last_error(),
              argv[i]);
    if (me == 0)
        puts(weft_last_error());
    return finish();
}
