/* Checks that need no model, so they suit types built from untrusted input too. */
#ifndef TESTS_DTYPE_EXERCISE_H
#define TESTS_DTYPE_EXERCISE_H

#include "dtype/dtype.h"

/*
 * Lowers, encodes and moves some of a committed type, and aborts if any of that leaves its true
 * bounds or disagrees with the rest. Memory is exactly as large as those bounds, for sanitizers.
 */
void exercise(const weft_type *type);

#endif
