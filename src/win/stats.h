/* What WEFT_STATS prints. */
#ifndef WF_WIN_STATS_H
#define WF_WIN_STATS_H

#include "win/path/plan.h"

/* Under the engine's lock. */
extern uint64_t wf_stats_messages;

/* From any thread. */
bool wf_stats_wanted(void);
void wf_stats_count(enum wf_path path, int64_t bytes);

/* Prints and resets the counts, if the setting asks for them. */
void wf_stats_report(void);

#endif
