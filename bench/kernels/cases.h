/* The layouts that the kernel benchmark moves, each with the loops a programmer would write. */
#ifndef BENCH_KERNELS_CASES_H
#define BENCH_KERNELS_CASES_H

#include <stddef.h>
#include <stdint.h>

enum verb { PACK, UNPACK, COPY, SUM, VERBS };

/* The blocks of the layout, in bytes, for loops that follow an index list. */
struct blocks {
    int count, *offsets, *lengths;
    int *source_offsets; /* of a copy */
};

/* Pack writes a packed `to`, unpack and sum read a packed `from`, and copy has layouts on both. */
typedef void loop_fn(char *to, const char *from, const struct blocks *blocks);

struct bench_case {
    const char *name, *layout;
    loop_fn *loops[VERBS]; /* null where a verb does not apply */
    const char *source;    /* of a copy, if it is not the same layout */
    int64_t count;         /* of items on each side; 0 stands for 1 */
};

/* The first `application_cases` are shapes from applications; the rest probe other kernels. */
extern const struct bench_case cases[];
extern const size_t case_count, application_cases;

#endif
