/* What a process sets up once for all its windows. */
#ifndef WF_WIN_RUNTIME_H
#define WF_WIN_RUNTIME_H

#include <stdbool.h>

int wf_check_running(void);

/* With the engine's lock. Checks the settings and, `with_others`, gets ready to be reached. */
int wf_runtime_prepare(int team_rank, bool with_others);

#endif
