/* A libFuzzer target for layout text, and through it for every constructor. */
#include <stdlib.h>
#include <string.h>

#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    weft_type *type;

    if (weft_type_parse(text, &type) == WEFT_OK) {
        exercise(type);
        weft_type_free(type);
    } else if (!strchr(weft_last_error(), '^')) {
        abort();
    }
    free(text);
    return 0;
}
