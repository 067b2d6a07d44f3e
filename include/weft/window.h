/* Windows and their epochs, with the meaning of MPI 4.1's. The memory model is the unified one. */
#ifndef WEFT_WINDOW_H
#define WEFT_WINDOW_H

#include <weft/team.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_win weft_win;

/* A target that makes a call do nothing. */
#define WEFT_PROC_NULL (-2)

/*
 * Creation is collective, and succeeds or fails on all ranks alike. `hints` is null, or keys and
 * values in turn, ended by a null key; unknown keys are ignored. See weft_win_create(3).
 */
WEFT_API int weft_win_create(weft_team *team, void *base, int64_t size, int64_t disp_unit,
                             const char *const *hints, weft_win **win);
WEFT_API int weft_win_allocate(weft_team *team, int64_t size, int64_t disp_unit,
                               const char *const *hints, void **base, weft_win **win);
WEFT_API int weft_win_allocate_shared(weft_team *team, int64_t size, int64_t disp_unit,
                                      const char *const *hints, void **base, weft_win **win);
WEFT_API int weft_win_create_dynamic(weft_team *team, const char *const *hints, weft_win **win);

/*
 * Collective. The handle is gone afterwards, unless the result is WEFT_ERR_SYNC or WEFT_ERR_WIN.
 * After any other error, other ranks can still reach the memory until weft_finalize().
 */
WEFT_API int weft_win_free(weft_win *win);

/* Local. Fails with WEFT_ERR_SYNC if an open epoch would make weft_win_free() do so. */
WEFT_API int weft_win_check_free(weft_win *win);

/* Dynamic windows. A displacement in one is an address in the target process. */
WEFT_API int weft_win_attach(weft_win *win, void *base, int64_t size);
WEFT_API int weft_win_detach(weft_win *win, const void *base);

/*
 * Where this process can load from and store to the window of `rank`: size 0 and a null base if it
 * cannot. WEFT_PROC_NULL asks for the first segment that is not empty.
 */
WEFT_API int weft_win_shared_query(weft_win *win, int rank, int64_t *size, int64_t *disp_unit,
                                   void **base);

/* Local. Unknown keys, and hints that only creation can take, are ignored. */
WEFT_API int weft_win_set_hint(weft_win *win, const char *key, const char *value);

/*
 * Lists the hints in force: the key of number `index`, or null past the last. *value is valid
 * until that hint changes. The read-only weft_provider and weft_nic are among them.
 */
WEFT_API const char *weft_win_hint(weft_win *win, int index, const char **value);

enum weft_assert {
    WEFT_MODE_NOCHECK = 1,
    WEFT_MODE_NOPRECEDE = 2,
    WEFT_MODE_NOPUT = 4,
    WEFT_MODE_NOSTORE = 8,
    WEFT_MODE_NOSUCCEED = 16,
};

enum weft_lock { WEFT_LOCK_EXCLUSIVE = 1, WEFT_LOCK_SHARED = 2 };

WEFT_API int weft_win_fence(weft_win *win, int asserts);

/* Groups are lists of distinct ranks of the window, in any order. They are copied. */
WEFT_API int weft_win_post(weft_win *win, const int *ranks, int count, int asserts);
WEFT_API int weft_win_start(weft_win *win, const int *ranks, int count, int asserts);
WEFT_API int weft_win_complete(weft_win *win);
WEFT_API int weft_win_wait(weft_win *win);
WEFT_API int weft_win_test(weft_win *win, int *done);

WEFT_API int weft_win_lock(weft_win *win, enum weft_lock kind, int rank, int asserts);
WEFT_API int weft_win_unlock(weft_win *win, int rank);
WEFT_API int weft_win_lock_all(weft_win *win, int asserts);
WEFT_API int weft_win_unlock_all(weft_win *win);

/* After a flush the data is in the target's memory; after a local one the buffers are free. */
WEFT_API int weft_win_flush(weft_win *win, int rank);
WEFT_API int weft_win_flush_all(weft_win *win);
WEFT_API int weft_win_flush_local(weft_win *win, int rank);
WEFT_API int weft_win_flush_local_all(weft_win *win);

/* Orders this process's own loads and stores on the window against other ranks' operations. */
WEFT_API int weft_win_sync(weft_win *win);

#ifdef __cplusplus
}
#endif
#endif
