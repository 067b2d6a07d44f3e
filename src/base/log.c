#include "base/log.h"

#include "base/settings.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <weft/observe.h>

bool wf_tracing;

static atomic_int own_rank = -1;

void wf_log_set_rank(int rank)
{
    own_rank = rank;
}

void wf_log(enum wf_log_level level, const char *format, ...)
{
    char text[768];
    va_list arguments;

    if ((int64_t)level > wf_settings()->log)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (level == WF_LOG_DEBUG)
        fprintf(stderr, "weft: debug: rank %d: %s\n", own_rank, text);
    else
        fprintf(stderr, "weft: %s: %s\n", level == WF_LOG_WARN ? "warning" : "info", text);
}

void weft_warn(const char *text)
{
    if (text)
        wf_warn("%s", text);
}
