/* Reads result files back: CSV, also after a trip through a spreadsheet, and JSON. */
#ifndef BENCH_READER_H
#define BENCH_READER_H

#include "results/row.h"

#include <stddef.h>

struct results {
    struct row *rows;
    size_t count;
    char **files; /* their contents, which the rows point into */
    size_t file_count;
};

/* Adds the rows of a file, or with "-" of standard input. False comes with a refusal. */
bool results_read(const char *name, struct results *results);
void results_free(struct results *results);

#endif
