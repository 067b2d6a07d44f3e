/* Ids and keys that another job cannot guess. */
#ifndef WF_BASE_RANDOM_H
#define WF_BASE_RANDOM_H

#include "base/error.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* Never 0. */
static inline int wf_random(uint64_t *value)
{
    do {
        if (getentropy(value, sizeof *value))
            return wf_fail(WEFT_ERR_SYSTEM, "no random numbers: %s", strerror(errno));
    } while (!*value);
    return WEFT_OK;
}

#endif
