/* The lock, the check on threads, and how a breach ends the process. */
#include "strict.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool locked;

void breach(const char *format, ...)
{
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr,
            "strict: BREACH: %s (STRICT_PROFILE=%s STRICT_SEED=%" PRIu64 ", rank %" PRIu64 ")\n",
            text, options.profile ? options.profile->name : "", options.seed, options.rank);
    abort();
}

void unmodelled(void)
{
    breach("a call that the strict provider does not model");
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        breach("the strict provider cannot allocate %zu bytes", size);
    return memory;
}

void lock(void)
{
    pthread_mutex_lock(&mutex);
    locked = true;
}

void unlock(void)
{
    locked = false;
    pthread_mutex_unlock(&mutex);
}

bool inside_layer(void)
{
    return locked;
}

void enter(struct domain *domain)
{
    if (atomic_fetch_add(&domain->callers, 1) > 0 &&
        domain->info->domain_attr->threading == FI_THREAD_DOMAIN)
        breach("two threads are inside an FI_THREAD_DOMAIN domain");
    lock();
}

void leave(struct domain *domain)
{
    unlock();
    atomic_fetch_sub(&domain->callers, 1);
}
