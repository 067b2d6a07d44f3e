/*
 * Notified RMA for MPI programs: the calls of MPI 5.1's draft, with Weft_ in place of MPI_. Build
 * with `pkg-config --cflags --libs weft-mpi`, and run under weft-run. See weft_mpi(3).
 */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The class of an index that is no counter. It is made at run time, so it is no constant. */
#define Weft_ERR_RMA_NOTIFICATION (Weft_Notification_error_class())
int Weft_Notification_error_class(void);

/* These keys are for Weft_Win_get_attr(). All give 0 on a window that Weft does not carry. */
#define Weft_WIN_NOTIFICATION_NUM_SB 0x57460001   /* int: the most counters that are efficient */
#define Weft_WIN_NOTIFICATION_NUM_UB 0x57460002   /* int: the most that a rank can have */
#define Weft_WIN_NOTIFICATION_VALUE_UB 0x57460003 /* MPI_Count: a counter's largest value */

/* MPI_Win_get_attr(), which also knows those keys. */
int Weft_Win_get_attr(MPI_Win win, int keyval, void *value, int *flag);

/* Collective, outside any access epoch. Gives this rank `count` counters, all 0. */
int Weft_Win_set_num_notify(MPI_Win win, MPI_Info info, int count);
int Weft_Win_get_num_notify(MPI_Win win, int rank, int *count);

/* This rank's own counters. A reset gives the value that it replaces with 0. */
int Weft_Win_get_notify_value(MPI_Win win, int index, MPI_Count *value);
int Weft_Win_reset_notify_value(MPI_Win win, int index, MPI_Count *value);

/* Gives a request that completes once a counter is at least `least`. */
int Weft_Win_notify_threshold(MPI_Win win, int index, MPI_Count least, MPI_Request *request);

/* Not in the draft. Waits for the same, with no request. `value` may be null. */
int Weft_Win_wait_notify_value(MPI_Win win, int index, MPI_Count least, MPI_Count *value);

/* In a passive epoch. Each adds one to the target's counter `index`, once its data is in place. */
int Weft_Put_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                    MPI_Aint disp, int target_count, MPI_Datatype target_type, int index,
                    MPI_Win win);
int Weft_Get_notify(void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                    MPI_Aint disp, int target_count, MPI_Datatype target_type, int index,
                    MPI_Win win);
int Weft_Accumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                           MPI_Aint disp, int target_count, MPI_Datatype target_type, MPI_Op op,
                           int index, MPI_Win win);
int Weft_Get_accumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type,
                               void *result, int result_count, MPI_Datatype result_type, int rank,
                               MPI_Aint disp, int target_count, MPI_Datatype target_type, MPI_Op op,
                               int index, MPI_Win win);
int Weft_Rput_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                     MPI_Aint disp, int target_count, MPI_Datatype target_type, int index,
                     MPI_Win win, MPI_Request *request);
int Weft_Rget_notify(void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                     MPI_Aint disp, int target_count, MPI_Datatype target_type, int index,
                     MPI_Win win, MPI_Request *request);
int Weft_Raccumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type,
                            int rank, MPI_Aint disp, int target_count, MPI_Datatype target_type,
                            MPI_Op op, int index, MPI_Win win, MPI_Request *request);
int Weft_Rget_accumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type,
                                void *result, int result_count, MPI_Datatype result_type, int rank,
                                MPI_Aint disp, int target_count, MPI_Datatype target_type,
                                MPI_Op op, int index, MPI_Win win, MPI_Request *request);

/* The same, with large counts. */
int Weft_Put_notify_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                      int rank, MPI_Aint disp, MPI_Count target_count, MPI_Datatype target_type,
                      int index, MPI_Win win);
int Weft_Get_notify_c(void *origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
                      MPI_Aint disp, MPI_Count target_count, MPI_Datatype target_type, int index,
                      MPI_Win win);
int Weft_Accumulate_notify_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                             int rank, MPI_Aint disp, MPI_Count target_count,
                             MPI_Datatype target_type, MPI_Op op, int index, MPI_Win win);
int Weft_Get_accumulate_notify_c(const void *origin, MPI_Count origin_count,
                                 MPI_Datatype origin_type, void *result, MPI_Count result_count,
                                 MPI_Datatype result_type, int rank, MPI_Aint disp,
                                 MPI_Count target_count, MPI_Datatype target_type, MPI_Op op,
                                 int index, MPI_Win win);
int Weft_Rput_notify_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                       int rank, MPI_Aint disp, MPI_Count target_count, MPI_Datatype target_type,
                       int index, MPI_Win win, MPI_Request *request);
int Weft_Rget_notify_c(void *origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
                       MPI_Aint disp, MPI_Count target_count, MPI_Datatype target_type, int index,
                       MPI_Win win, MPI_Request *request);
int Weft_Raccumulate_notify_c(const void *origin, MPI_Count origin_count, MPI_Datatype origin_type,
                              int rank, MPI_Aint disp, MPI_Count target_count,
                              MPI_Datatype target_type, MPI_Op op, int index, MPI_Win win,
                              MPI_Request *request);
int Weft_Rget_accumulate_notify_c(const void *origin, MPI_Count origin_count,
                                  MPI_Datatype origin_type, void *result, MPI_Count result_count,
                                  MPI_Datatype result_type, int rank, MPI_Aint disp,
                                  MPI_Count target_count, MPI_Datatype target_type, MPI_Op op,
                                  int index, MPI_Win win, MPI_Request *request);

#ifdef __cplusplus
}
#endif
#endif
