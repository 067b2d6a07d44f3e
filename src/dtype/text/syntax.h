/* The constructors of layout text, as a table. */
#ifndef WF_DTYPE_SYNTAX_H
#define WF_DTYPE_SYNTAX_H

#include <weft/type.h>

struct wf_numbers {
    int64_t *values;
    int64_t count;
};

struct wf_arguments {
    int64_t numbers[5];
    struct wf_numbers lists[3]; /* of equal length */
    enum weft_order order;
    weft_type *old;
};

/*
 * A signature has a letter for each argument before the old type:
 *   n  a number               g  a number of blocks to generate
 *   r  a range: two numbers   l  a list of numbers
 *   o  an optional order      d  a list of distributions, each its block size (0 for the default)
 *                                times 4, plus its kind
 */
struct wf_constructor {
    const char *name, *signature, *labels[4];
    int (*build)(const struct wf_arguments *arguments, weft_type **type);
};

enum { WF_CONSTRUCTORS = 12 };
extern const struct wf_constructor wf_constructors[WF_CONSTRUCTORS];

#endif
