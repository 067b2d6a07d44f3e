/*
 * Transfers, with the meaning of MPI 4.1's. Both sides must hold the same number of bytes. A call
 * that is refused changes no memory. Types may be freed as soon as a call returns.
 */
#ifndef WEFT_RMA_H
#define WEFT_RMA_H

#include <weft/type.h>
#include <weft/window.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_request weft_request;

WEFT_API int weft_put(weft_win *win, const void *origin, int64_t origin_count,
                      const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                      const weft_type *target_type);
WEFT_API int weft_get(weft_win *win, void *origin, int64_t origin_count,
                      const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                      const weft_type *target_type);
WEFT_API int weft_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                             const weft_type *origin_type, int rank, int64_t disp,
                             int64_t target_count, const weft_type *target_type, enum weft_op op);

/* With WEFT_OP_NO_OP the origin's three arguments are ignored. */
WEFT_API int weft_get_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                                 const weft_type *origin_type, void *result, int64_t result_count,
                                 const weft_type *result_type, int rank, int64_t disp,
                                 int64_t target_count, const weft_type *target_type,
                                 enum weft_op op);
WEFT_API int weft_fetch_and_op(weft_win *win, const void *origin, void *result,
                               const weft_type *type, int rank, int64_t disp, enum weft_op op);
WEFT_API int weft_compare_and_swap(weft_win *win, const void *origin, const void *compare,
                                   void *result, const weft_type *type, int rank, int64_t disp);

/*
 * The same, with a request that completes when the origin's buffers may be reused or read.
 * *request is null if that is so already, and a null request counts as complete everywhere.
 */
WEFT_API int weft_rput(weft_win *win, const void *origin, int64_t origin_count,
                       const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                       const weft_type *target_type, weft_request **request);
WEFT_API int weft_rget(weft_win *win, void *origin, int64_t origin_count,
                       const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                       const weft_type *target_type, weft_request **request);
WEFT_API int weft_raccumulate(weft_win *win, const void *origin, int64_t origin_count,
                              const weft_type *origin_type, int rank, int64_t disp,
                              int64_t target_count, const weft_type *target_type, enum weft_op op,
                              weft_request **request);
WEFT_API int weft_rget_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                                  const weft_type *origin_type, void *result, int64_t result_count,
                                  const weft_type *result_type, int rank, int64_t disp,
                                  int64_t target_count, const weft_type *target_type,
                                  enum weft_op op, weft_request **request);

/* A request found complete is freed and set to null, and the result is the operation's. */
WEFT_API int weft_request_test(weft_request **request, int *done);
WEFT_API int weft_request_wait(weft_request **request);

/*
 * Gives the request up. Once it is complete, a weft_progress() on any application thread calls
 * `done` with the operation's result; for a null request this call does. `done` may be null.
 */
WEFT_API void weft_request_notify(weft_request *request, void (*done)(int result, void *context),
                                  void *context);

enum weft_verb { WEFT_VERB_PUT, WEFT_VERB_GET, WEFT_VERB_ACCUMULATE };

/* Sets *path to the name, as in the statistics, of the path that such a transfer would take. */
WEFT_API int weft_win_path(weft_win *win, enum weft_verb verb, int64_t origin_count,
                           const weft_type *origin_type, int rank, int64_t target_count,
                           const weft_type *target_type, const char **path);

#ifdef __cplusplus
}
#endif
#endif
