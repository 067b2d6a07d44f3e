/* Text from users and the system, as a JSON string. */
#ifndef TOOLS_JSON_TEXT_H
#define TOOLS_JSON_TEXT_H

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* JSON holds only UTF-8, so other text gets a question mark for each byte beyond ASCII. */
static inline json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    char *ascii = value ? NULL : strdup(text);

    for (char *at = ascii; at && *at; at++)
        *at = *at & 0x80 ? '?' : *at;
    value = ascii ? json_string(ascii) : value;
    free(ascii);
    return value;
}

#endif
