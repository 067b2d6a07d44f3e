/* These are the window attributes of <weft/mpi.h>, which bound the notification counters. */
#ifndef WF_MPI_BOUNDS_H
#define WF_MPI_BOUNDS_H

#include <stdbool.h>
#include <stdint.h>

/* The keys are those of <weft/mpi.h>, which needs an MPI's own header. */
enum { WF_KEY_NUM_SB = 0x57460001, WF_KEY_NUM_UB, WF_KEY_VALUE_UB };

/*
 * This answers as MPI_Win_get_attr() does, and gives false for any other key. `most_counters` is
 * null for a window that Weft does not carry, whose bounds are all 0.
 */
static inline bool wf_bound_attribute(const int *most_counters, int key, void *value, int *flag)
{
    static const int no_counters = 0;
    static const long long no_value = 0, largest_value = INT64_MAX;

    if (key < WF_KEY_NUM_SB || key > WF_KEY_VALUE_UB || !value || !flag)
        return false;
    if (key == WF_KEY_VALUE_UB)
        *(const void **)value = most_counters ? &largest_value : &no_value;
    else /* No counter is slower than another, so the suggested bound is the upper one. */
        *(const void **)value = most_counters ? most_counters : &no_counters;
    *flag = 1;
    return true;
}

#endif
