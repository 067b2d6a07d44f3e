/*
 * Notified transfers, after the draft of MPI 5.1. Each adds one to a counter of the target's once
 * its data has been written there, or read from there. See weft_put_notify(3).
 */
#ifndef WEFT_NOTIFY_H
#define WEFT_NOTIFY_H

#include <weft/rma.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_NOTIFY_MAX 65536

/*
 * Collective, outside any access epoch. Gives this rank `count` counters, all 0, in place of those
 * that it had. The ranks may ask for different numbers.
 */
WEFT_API int weft_win_set_num_notify(weft_win *win, int count);
WEFT_API int weft_win_get_num_notify(weft_win *win, int rank, int *count);

/* This rank's own counters. Reading one drives progress. */
WEFT_API int weft_win_get_notify_value(weft_win *win, int index, int64_t *value);

/* Replaces a counter, and loses no notification in doing so. `old` may be null. */
WEFT_API int weft_win_set_notify_value(weft_win *win, int index, int64_t value, int64_t *old);

/* Waits until a counter is at least `least`. `value` may be null. */
WEFT_API int weft_win_wait_notify_value(weft_win *win, int index, int64_t least, int64_t *value);

/* Gives a request that completes once that is so. It is null if that is so already. */
WEFT_API int weft_win_notify_threshold(weft_win *win, int index, int64_t least,
                                       weft_request **request);

/* In a passive epoch. A transfer of no bytes still notifies. */
WEFT_API int weft_put_notify(weft_win *win, const void *origin, int64_t origin_count,
                             const weft_type *origin_type, int rank, int64_t disp,
                             int64_t target_count, const weft_type *target_type, int index);
WEFT_API int weft_get_notify(weft_win *win, void *origin, int64_t origin_count,
                             const weft_type *origin_type, int rank, int64_t disp,
                             int64_t target_count, const weft_type *target_type, int index);
WEFT_API int weft_accumulate_notify(weft_win *win, const void *origin, int64_t origin_count,
                                    const weft_type *origin_type, int rank, int64_t disp,
                                    int64_t target_count, const weft_type *target_type,
                                    enum weft_op op, int index);
WEFT_API int weft_get_accumulate_notify(weft_win *win, const void *origin, int64_t origin_count,
                                        const weft_type *origin_type, void *result,
                                        int64_t result_count, const weft_type *result_type,
                                        int rank, int64_t disp, int64_t target_count,
                                        const weft_type *target_type, enum weft_op op, int index);

WEFT_API int weft_rput_notify(weft_win *win, const void *origin, int64_t origin_count,
                              const weft_type *origin_type, int rank, int64_t disp,
                              int64_t target_count, const weft_type *target_type, int index,
                              weft_request **request);
WEFT_API int weft_rget_notify(weft_win *win, void *origin, int64_t origin_count,
                              const weft_type *origin_type, int rank, int64_t disp,
                              int64_t target_count, const weft_type *target_type, int index,
                              weft_request **request);
WEFT_API int weft_raccumulate_notify(weft_win *win, const void *origin, int64_t origin_count,
                                     const weft_type *origin_type, int rank, int64_t disp,
                                     int64_t target_count, const weft_type *target_type,
                                     enum weft_op op, int index, weft_request **request);
WEFT_API int weft_rget_accumulate_notify(weft_win *win, const void *origin, int64_t origin_count,
                                         const weft_type *origin_type, void *result,
                                         int64_t result_count, const weft_type *result_type,
                                         int rank, int64_t disp, int64_t target_count,
                                         const weft_type *target_type, enum weft_op op, int index,
                                         weft_request **request);

#ifdef __cplusplus
}
#endif
#endif
