/*
 * The work that two MPIs make of a transfer over libfabric: Open MPI 5.0.10's osc/rdma and MPICH
 * 5.0.1's ch4:ofi, as read from their source. Where that leaves a choice, the MPI gets the better
 * case. Open MPI refuses verbs;ofi_rxm, so its figures there show only what it would do.
 */
#ifndef BENCH_LOWERING_H
#define BENCH_LOWERING_H

#include "win/path/estimate.h"

struct transfer {
    struct wf_view origin, target;
    struct wf_question question;
    bool has_atomic; /* the provider can add one element of its type */
};

/* Weft's accumulate under weft_target_cpu=never, for which the planner has no choice to make. */
struct wf_work combining_work(const struct transfer *transfer);

/*
 * A put or get takes a post for each overlap of the two sides' blocks. Puts of up to 16 KiB are
 * copied where buffers must be registered. An accumulate locks, gets, combines, puts and unlocks,
 * but up to 32 elements take an atomic each, if the provider has it.
 */
struct wf_work open_mpi_work(const struct transfer *transfer);

/*
 * A put or get takes the same posts, with no copy, if blocks average 16 KiB on both sides. If only
 * the target's do, it goes through buffers of 16 KiB, and otherwise as a message. An accumulate is
 * one NIC atomic for a single element, and otherwise a message.
 */
struct wf_work mpich_work(const struct transfer *transfer);

#endif
