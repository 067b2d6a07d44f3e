/* A libFuzzer target for the wire decoder. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    weft_type *type;

    if (wf_type_from_wire(data, size, &type) == WEFT_OK) {
        exercise(type);
        weft_type_free(type);
    }
    return 0;
}
