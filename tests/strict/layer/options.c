/* The STRICT_ variables, and the chance that the seed decides. */
#include "strict.h"

#include "../../support/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct options options;
static uint64_t state;

static uint64_t number(const char *name, uint64_t fallback, const char *allowed_suffix)
{
    const char *text = getenv(name);
    char *end;

    if (!text || !*text)
        return fallback;
    uint64_t value = strtoull(text, &end, 10);
    if (end == text || (*end && strcmp(end, allowed_suffix) != 0))
        breach("%s is \"%s\", not a number", name, text);
    return value;
}

static struct fault load_fault(const char *name, const char *what)
{
    const char *text = getenv(name);
    uint64_t first = number(name, 0, "+");

    if (!text || number("STRICT_FAIL_RANK", options.rank, "") != options.rank)
        first = 0;
    return (struct fault){what, first, first && strchr(text, '+') ? UINT64_MAX : first, 0};
}

static enum sabotage load_sabotage(void)
{
    const char *text = getenv("STRICT_SABOTAGE");

    if (!text || !*text)
        return SABOTAGE_NONE;
    if (strcmp(text, "flush") == 0)
        return SABOTAGE_FLUSH;
    if (strcmp(text, "descriptor") == 0)
        return SABOTAGE_DESCRIPTOR;
    breach("STRICT_SABOTAGE must be flush or descriptor");
}

void options_load(void)
{
    const char *name = getenv("STRICT_PROFILE");

    options.profile = profile_find(name ? name : "");
    if (!options.profile)
        breach("STRICT_PROFILE must be verbs, psm2, opx, cxi, gni or efa");
    options.seed = number("STRICT_SEED", 1, "");
    options.rank = number("PMIX_RANK", number("PMI_RANK", 0, ""), "");
    options.max_msg_size = number("STRICT_MAX_MSG_SIZE", options.profile->max_msg_size, "");
    options.iov_limit = number("STRICT_IOV_LIMIT", options.profile->iov_limit, "");
    if (options.iov_limit > MOST_IOVS)
        breach("STRICT_IOV_LIMIT must be at most %d", MOST_IOVS);
    options.sabotage = load_sabotage();
    options.stuck_descriptor = number("STRICT_STUCK_DESCRIPTOR", 0, "");
    options.opening = load_fault("STRICT_FAIL_OPENING", "opening");
    options.registration = load_fault("STRICT_FAIL_REGISTRATION", "registration");
    options.operation = load_fault("STRICT_FAIL_OPERATION", "operation");
    state = options.seed ^ options.rank << 32;
}

bool fault_strikes(struct fault *fault)
{
    fault->calls++;
    if (fault->calls == fault->first)
        fprintf(stderr, "strict: injected a failure of %s %" PRIu64 " on rank %" PRIu64 "\n",
                fault->what, fault->first, options.rank);
    return fault->calls >= fault->first && fault->calls <= fault->last;
}

uint64_t random_bits(void)
{
    return random_next(&state);
}

bool one_in(unsigned chances)
{
    return random_bits() % chances == 0;
}

/* For a step that somebody waits for: mostly slight, or the tests would crawl. */
int64_t short_delay(void)
{
    if (one_in(2))
        return 0;
    return (int64_t)(random_bits() % (one_in(64) ? WF_MILLISECOND : WF_MILLISECOND / 25));
}

/* For data whose completion is already out: long enough to lose against a launcher's barrier. */
int64_t long_delay(void)
{
    return one_in(4) ? short_delay() : (int64_t)(random_bits() % (40 * WF_MILLISECOND));
}
