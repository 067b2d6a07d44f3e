/* The predefined types and operations, worked out in whole numbers with no help from Weft. */
#ifndef TESTS_RMA_ELEMENT_H
#define TESTS_RMA_ELEMENT_H

#include "support.h"

enum family { TEXT, BITS, LOGICAL, INTEGER, REAL, COMPLEX, PAIR };
enum format { SIGNED, UNSIGNED, IEEE, LONG_DOUBLE };

struct part {
    enum format format;
    int size; /* 0: absent */
};

struct element {
    const char *name;
    enum weft_basic basic;
    enum family family;
    struct part first, second;
};

struct value {
    __int128 first, second;
};

extern const struct element elements[];
extern const int element_count;
extern const char *const op_names[WEFT_OP_MAXLOC + 1];

int64_t element_extent(const struct element *element);

/* Whether MPI defines the operation on the type. */
bool element_takes(const struct element *element, enum weft_op op);

/* Any integer; other numbers are small enough that sums and products are exact. */
struct value element_random(const struct element *element, uint64_t *random);
struct value element_reduce(enum family family, enum weft_op op, struct value target,
                            struct value origin);
void element_store(const struct element *element, struct value value, char *place);

/* Clears the bytes of a long double that hold no value, and so may be anything. */
void element_tidy(const struct element *element, char *place);

#endif
