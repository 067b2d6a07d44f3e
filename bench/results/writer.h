/* Writes result files, a row at a time, so that a run that is cut short leaves what it had. */
#ifndef BENCH_WRITER_H
#define BENCH_WRITER_H

#include "results/row.h"
#include "workload/options.h"

struct writer {
    FILE *stream; /* null: the writer does nothing */
    enum format format;
    size_t rows;
};

/* `run` holds the columns that all rows share. */
void writer_begin(struct writer *writer, const struct row *run);
void writer_add(struct writer *writer, const struct row *row);
void writer_end(struct writer *writer);

#endif
