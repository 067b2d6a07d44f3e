#include "base/log.h"

#include "base/settings.h"

#include <stdarg.h>
#include <stdio.h>

void wf_log(enum wf_log_level level, const char *format, ...)
{
    char text[512];
    va_list arguments;

    if ((int64_t)level > wf_settings()->log)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "weft %s: %s\n", level == WF_LOG_WARN ? "warning" : "info", text);
}
