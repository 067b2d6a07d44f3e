/* What a process sets up once for all its windows. */
#ifndef WF_WIN_CREATE_RUNTIME_H
#define WF_WIN_CREATE_RUNTIME_H

#include "win/state/window.h"

/* Checks the settings, and gives that worker; `with_others`, ready to be reached. */
int wf_runtime_prepare(int team_rank, bool with_others, size_t worker, struct wf_context **context);

/* destroy.c. Without the lock. No rank can be using the window any more. */
void wf_window_destroy(weft_win *win);

/* report.c. Writes the worker's state for whoever has asked. */
void wf_answer_requests(struct wf_worker *worker);

#endif
