/*
 * Whole jobs without faults, for what they cost. In each program, every rank:
 *
 *   ring        locks its own part, puts to the next rank under lock_all, waits for a notification
 *               (--wait), then puts between fences and between post and start
 *   all-to-all  puts to every rank, and then gets from each
 *   counter     takes 33 tickets from rank 0
 *   idioms      of two, repeats the ways in which programs use RMA; simulate.test pins their costs
 *   deadlock    shows how one is reported
 *
 * The team's collectives are a host's, which cost time but no messages, unless --team is native.
 * Each line of the output is the worst rank's or host's figure for the whole run:
 *
 *   connections, host_connections     the most at once; on a NIC without any, the peers reached
 *   messages_sent, messages_received  with acknowledgements and pings, and within the host too
 *   posts                             reads, writes and atomics
 *   round_trips                       half the crossings on the longest chain of cause and effect
 *   wakeups                           of the helper thread, by a message or a completion
 *   timeouts                          the times that the clock woke it instead
 *   receives_lacked                   messages that found no receive
 *   dials_dropped                     requests that found the backlog full
 *   window_bytes, host_bytes          the private and shared memory of a team's second window, less
 *                                     the program's own; the ring's includes its counters
 *   team_host_bytes                   the shared memory of the team and its first, empty window
 *   rank_bytes, peak_heap_bytes       all private memory before that window is freed, and the
 *                                     heap's peak; neither has the transports' buffers
 *   seconds                           virtual time
 */
#ifndef TESTS_SIM_PROGRAMS_H
#define TESTS_SIM_PROGRAMS_H

#include <stdint.h>
#include <weft.h>

#define PROGRAM_NAMES "ring|all-to-all|counter|idioms|deadlock"

/* `kind` is a place in PROGRAM_NAMES. The ring waits that long for its notification. */
void run_program(int kind, int64_t wait);

/* idioms.c */
enum { IDIOM_CELLS = 1 << 16 };

void play_idioms(weft_win *win, int64_t *cells);
void report_idioms(void);

#endif
