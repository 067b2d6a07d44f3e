/* Checks for MPI test programs. The first that fails ends the job. */
#ifndef TEST_MPI_CHECK_H
#define TEST_MPI_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

/* Says what is being tried, for a failure to print. */
void trying(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *file, int line, const char *what);

/* An MPI that was built without Fortran has handles for its types, but gives them no size. */
bool is_missing(MPI_Datatype predefined);

/* Zeroed, and never null. */
void *allocate(size_t bytes);

/* The address that `offset` bytes lead from to `memory`. */
void *origin_for(void *memory, ptrdiff_t offset);

#endif
