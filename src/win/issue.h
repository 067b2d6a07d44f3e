/* The general way of an operation: checks, epoch, plan, path. */
#ifndef WF_WIN_ISSUE_H
#define WF_WIN_ISSUE_H

#include "win/path/paths.h"

/* check.c. Fills in the span and the remote base. A span of 0 bytes leaves nothing to do. */
int wf_check_access(struct wf_access *access, int64_t disp);

/* issue.c. Without the engine's lock. */
int wf_issue(struct wf_access *access, int64_t disp);

#endif
