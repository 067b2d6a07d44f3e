/* Numbers as spreadsheets save them: with a decimal point or comma, and perhaps in thousands. */
#ifndef BENCH_NUMBER_H
#define BENCH_NUMBER_H

#include <stdbool.h>

/* The decimal mark that `text` must have, or 0 if it has none or, like 1,234, could have either. */
char number_mark(const char *text);

/* False unless all of `text` is a number from 0 up. With a `mark` of 0, only whole ones pass. */
bool number_parse(const char *text, char mark, double *value);

#endif
