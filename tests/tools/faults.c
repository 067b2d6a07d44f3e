/* Preloaded, makes Weft go wrong as TEST_FAULT says, to show that weft-bench notices. */
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool fault(const char *name)
{
    const char *chosen = getenv("TEST_FAULT");

    return chosen && strcmp(chosen, name) == 0;
}

int weft_put(weft_win *win, const void *origin, int64_t origin_count, const weft_type *origin_type,
             int rank, int64_t disp, int64_t target_count, const weft_type *target_type)
{
    /* Only the check of delivery puts 512 elements. */
    if (fault("lost") || (fault("undelivered") && origin_count == 512))
        return WEFT_OK;
    return REAL(weft_put)(win, origin, origin_count, origin_type, rank, disp, target_count,
                          target_type);
}

int weft_get(weft_win *win, void *origin, int64_t origin_count, const weft_type *origin_type,
             int rank, int64_t disp, int64_t target_count, const weft_type *target_type)
{
    if (fault("lost"))
        return WEFT_OK;
    if (fault("hole"))
        ((char *)origin)[13] = 0;
    return REAL(weft_get)(win, origin, origin_count, origin_type, rank, disp, target_count,
                          target_type);
}

int weft_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                    const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                    const weft_type *target_type, enum weft_op op)
{
    return REAL(weft_accumulate)(win, origin, origin_count, origin_type, rank, disp, target_count,
                                 target_type, fault("replace") ? WEFT_OP_REPLACE : op);
}

int weft_fetch_and_op(weft_win *win, const void *origin, void *result, const weft_type *type,
                      int rank, int64_t disp, enum weft_op op)
{
    return REAL(weft_fetch_and_op)(win, origin, result, type, rank, disp,
                                   fault("replace") ? WEFT_OP_REPLACE : op);
}

int weft_win_fence(weft_win *win, int asserts)
{
    if (fault("crash")) {
        char host[64] = "";

        /* It says what a report must not pass on. */
        gethostname(host, sizeof host - 1);
        fprintf(stderr,
                "%s@%s.example.org lost 192.0.2.7:99, fe80::1%%eth0 and 02:00:5e:00:53:01, "
                "in /secret/place by fi_addr_psmx2://1:2\n",
                getenv("USER"), host);
        raise(SIGKILL);
    }
    if (fault("slow"))
        usleep(20000);
    while (fault("hang"))
        pause();
    return REAL(weft_win_fence)(win, asserts);
}
