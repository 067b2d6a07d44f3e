/* What layout text knows of the predefined types. */
#include "dtype/build/elements.h"

#define ENTRY(name, text, bytes, end, step, align) [WEFT_BASIC_##name] = {(text), (align)},

static const struct {
    const char *name;
    int alignment;
} elements[WF_BASIC_COUNT] = {BASICS(ENTRY)};

const char *wf_basic_name(unsigned basic)
{
    if (basic < WF_BASIC_COUNT)
        return elements[basic].name;
    return basic == WF_BASIC_MIXED ? "mixed" : "none";
}

int wf_basic_alignment(unsigned basic)
{
    return elements[basic].alignment;
}
