/* The general way of an operation: checks, epoch, plan, path. */
#ifndef WF_WIN_ISSUE_H
#define WF_WIN_ISSUE_H

#include "win/path/paths.h"

/*
 * check.c. Fills in the span and the remote base. A span of 0 bytes leaves nothing to do, unless
 * the operation is to fetch more than it updates: *fetched is how much it fetches.
 */
int wf_check_access(struct wf_access *access, int64_t disp, int64_t *fetched);

/* issue.c. Without the lock. */
int wf_issue(struct wf_access *access, int64_t disp);

#endif
