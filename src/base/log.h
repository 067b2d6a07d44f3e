/* Lines on stderr. Only warnings appear unasked; WEFT_LOG asks for more. */
#ifndef WF_BASE_LOG_H
#define WF_BASE_LOG_H

#include "base/util.h"

#include <stdbool.h>

enum wf_log_level { WF_LOG_NONE, WF_LOG_WARN, WF_LOG_INFO, WF_LOG_DEBUG };

/* Set when the settings are read. */
extern bool wf_tracing;

void wf_log(enum wf_log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

#define wf_warn(...) wf_log(WF_LOG_WARN, __VA_ARGS__)
#define wf_info(...) wf_log(WF_LOG_INFO, __VA_ARGS__)

/* The arguments are not evaluated unless WEFT_LOG=debug. */
#define wf_trace(...) (WF_UNLIKELY(wf_tracing) ? wf_log(WF_LOG_DEBUG, __VA_ARGS__) : (void)0)

/* Has traces name this process. */
void wf_log_set_rank(int rank);

#endif
