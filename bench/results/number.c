#include "results/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* The length of a separator at `at` that has a group of three digits after it, or 0. */
static size_t separator_length(const char *at, char mark)
{
    static const char *const separators[] = {",",      ".",      " ",      "'",
                                             "\u00a0", "\u202f", "\u2019", NULL};

    for (const char *const *separator = separators; *separator; separator++) {
        size_t length = strlen(*separator);

        if (*at != mark && strncmp(at, *separator, length) == 0 && strspn(at + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

bool number_parse(const char *text, char mark, double *value)
{
    size_t used = strspn(text, DIGITS), skip;
    bool grouped = used >= 1 && used <= 3 && *text != '0';
    char plain[64], *end;

    if (strlen(text) >= sizeof plain || (!mark && strpbrk(text, ",.")))
        return false;
    memcpy(plain, text, used);
    for (text += used; grouped && (skip = separator_length(text, mark)); text += skip + 3) {
        memcpy(plain + used, text + skip, 3);
        used += 3;
    }
    if (text[strspn(text, mark == ',' ? DIGITS ",eE+-" : DIGITS ".eE+-")])
        return false;
    memcpy(plain + used, text, strlen(text) + 1);
    if (*text == ',')
        plain[used] = '.';
    *value = strtod(plain, &end);
    return end > plain && !*end && isfinite(*value) && *value >= 0;
}

char number_mark(const char *text)
{
    double value;
    bool point = number_parse(text, '.', &value), comma = number_parse(text, ',', &value);

    return point == comma ? '\0' : point ? '.' : ',';
}
