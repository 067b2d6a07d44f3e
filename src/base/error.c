#include "base/error.h"

#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[WF_ERROR_TEXT];

void wf_error_set(const char *format, ...)
{
    char text[WF_ERROR_TEXT] = "";
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_error, text, sizeof text);
}

const char *weft_last_error(void)
{
    return last_error;
}

const char *weft_strerror(int error)
{
    static const char *const names[] = {
        [-WEFT_OK] = "success",
        [-WEFT_ERR_ARG] = "invalid argument",
        [-WEFT_ERR_BUFFER] = "invalid buffer",
        [-WEFT_ERR_COUNT] = "invalid count",
        [-WEFT_ERR_TYPE] = "invalid datatype",
        [-WEFT_ERR_RANK] = "invalid rank",
        [-WEFT_ERR_OP] = "invalid operation",
        [-WEFT_ERR_WIN] = "invalid window",
        [-WEFT_ERR_SIZE] = "invalid size",
        [-WEFT_ERR_DISP] = "invalid displacement unit",
        [-WEFT_ERR_RANGE] = "access outside the window",
        [-WEFT_ERR_SYNC] = "wrong synchronisation",
        [-WEFT_ERR_ASSERT] = "invalid assertion",
        [-WEFT_ERR_LOCKTYPE] = "invalid lock type",
        [-WEFT_ERR_FLAVOR] = "wrong kind of window",
        [-WEFT_ERR_ATTACH] = "cannot attach or detach",
        [-WEFT_ERR_SHARED] = "cannot share memory",
        [-WEFT_ERR_HINT] = "invalid hint",
        [-WEFT_ERR_SETTING] = "invalid setting",
        [-WEFT_ERR_NOMEM] = "out of memory",
        [-WEFT_ERR_LIMIT] = "limit exceeded",
        [-WEFT_ERR_FABRIC] = "fabric failure",
        [-WEFT_ERR_PEER] = "peer failure",
        [-WEFT_ERR_SYSTEM] = "system failure",
        [-WEFT_ERR_STATE] = "not initialised",
    };

    return error <= 0 && error > -(int)WF_COUNT(names) ? names[-error] : "unknown error";
}

const char *weft_version(void)
{
    return PACKAGE_VERSION;
}
