/* The words, numbers and marks of layout text. */
#include "dtype/scan.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "dtype/layout.h"

enum { CONTEXT = 36 }; /* characters shown on each side of an error */

void wf_scan_fail(struct wf_scanner *text, const char *place, int status, const char *format, ...)
{
    int before = (int)wf_min(place - text->start, CONTEXT);
    char cause[WF_ERROR_TEXT / 2], excerpt[2 * CONTEXT + 1];
    va_list arguments;

    if (text->status)
        return;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(excerpt, sizeof excerpt, "%.*s", before + CONTEXT, place - before);
    for (char *c = excerpt; *c; c++) {
        if (*c < ' ' || *c > '~')
            *c = isspace((unsigned char)*c) ? ' ' : '?';
    }
    text->status = wf_fail(status, "layout, column %td: %s\n  %s\n  %*s^", place - text->start + 1,
                           cause, excerpt, before, "");
}

const char *wf_scan_space(struct wf_scanner *text)
{
    while (isspace((unsigned char)*text->at))
        text->at++;
    return text->at;
}

bool wf_scan_mark(struct wf_scanner *text, char mark)
{
    if (text->status || *wf_scan_space(text) != mark)
        return false;
    text->at++;
    return true;
}

void wf_scan_expect(struct wf_scanner *text, char mark, const char *purpose)
{
    if (!wf_scan_mark(text, mark))
        wf_scan_fail(text, text->at, WEFT_ERR_ARG, "expected '%c' %s", mark, purpose);
}

size_t wf_scan_word_length(const char *at)
{
    size_t length = 0;

    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

/* Takes `name` in any case. Each of its underscores may also be spaces, a hyphen or nothing. */
bool wf_scan_word(struct wf_scanner *text, const char *name)
{
    const char *at = wf_scan_space(text);

    for (; *name; name++) {
        if (*name == '_')
            at += strspn(at, "_- \t");
        else if (tolower((unsigned char)*at++) != *name)
            return false;
    }
    if (text->status || wf_scan_word_length(at) > 0)
        return false;
    text->at = at;
    return true;
}

/* The digits are read here, and not as a size, so that all 64 bits are exact. */
static bool to_number(const char *word, int64_t *value)
{
    *value = 0;
    if (word[strspn(word, "0123456789")])
        return wf_parse_bytes(word, value);
    for (; *word; word++) {
        if (wf_multiply(*value, 10, value) || wf_add(*value, *word - '0', value))
            return false;
    }
    return true;
}

int64_t wf_scan_number(struct wf_scanner *text, const char *what)
{
    const char *place = wf_scan_space(text), *digits = place + (*place == '-' || *place == '+');
    size_t length = strspn(digits, "0123456789"), spaces;
    char word[WF_WORD_MAX];
    int64_t value = 0;

    if (length > 0 && digits[length] == '.' && isdigit((unsigned char)digits[length + 1]))
        length += 1 + strspn(digits + length + 1, "0123456789");
    spaces = strspn(digits + length, " ");
    if (length > 0 && isalpha((unsigned char)digits[length + spaces]))
        length += spaces + wf_scan_word_length(digits + length + spaces);
    if (length == 0 || length >= sizeof word) {
        wf_scan_fail(text, place, WEFT_ERR_ARG, "expected a number for the %s", what);
        return 0;
    }
    snprintf(word, sizeof word, "%.*s", (int)length, digits);
    if (!to_number(word, &value))
        wf_scan_fail(text, place, WEFT_ERR_ARG, "the %s is not a 64-bit number, such as 8 or 64k",
                     what);
    text->at = digits + length;
    return *place == '-' ? -value : value;
}
