/* Lines on stderr. Only warnings appear unasked; WEFT_LOG asks for more. */
#ifndef WF_BASE_LOG_H
#define WF_BASE_LOG_H

enum wf_log_level { WF_LOG_NONE, WF_LOG_WARN, WF_LOG_INFO };

void wf_log(enum wf_log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

#define wf_warn(...) wf_log(WF_LOG_WARN, __VA_ARGS__)
#define wf_info(...) wf_log(WF_LOG_INFO, __VA_ARGS__)

#endif
