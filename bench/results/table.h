/* Results for people, on standard output, laid out like OSU's: comments, then size and figure. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "measure/machine.h"
#include "results/row.h"
#include "workload/job.h"

#include <stddef.h>

struct table {
    const struct job *job;
    int64_t methods;          /* with several, each has a column of its own */
    int widths[COLUMN_COUNT]; /* of the columns that differ among its rows; 0 for the others */
};

void table_describe_machine(const struct machine *machine);

/* `rows` say what will be run, and have no figures yet. */
void table_begin(struct table *table, const struct job *job, int64_t methods,
                 const struct row *rows, size_t count);

/* One line, from a row for each of `methods`. */
void table_add(const struct table *table, const struct row rows[METHOD_COUNT], int64_t methods);

#endif
