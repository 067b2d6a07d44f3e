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

/* Collective, outside any access epoch. Gives this rank `count` counters, all 0. */
int Weft_Win_set_num_notify(MPI_Win win, MPI_Info info, int count);
int Weft_Win_get_num_notify(MPI_Win win, int rank, int *count);

/* This rank's own counters. A reset gives the value that it replaces with 0. */
int Weft_Win_get_notify_value(MPI_Win win, int index, MPI_Count *value);
int Weft_Win_reset_notify_value(MPI_Win win, int index, MPI_Count *value);

/* Not in the draft. Waits until a counter is at least `least`. `value` may be null. */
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
