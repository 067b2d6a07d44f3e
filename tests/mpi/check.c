#include "check.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local char attempt[1200];

void trying(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(attempt, sizeof attempt, format, arguments);
    va_end(arguments);
}

void fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: failed: %s (%s)\n", file, line, what, attempt);
    _exit(EXIT_FAILURE);
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes + 1);

    CHECK(memory);
    return memory;
}

void *origin_for(void *memory, ptrdiff_t offset)
{
    return (void *)((uintptr_t)memory - (uintptr_t)offset);
}

bool is_missing(MPI_Datatype predefined)
{
    int size = 0;

    MPI_Type_size(predefined, &size);
    return size <= 0;
}
