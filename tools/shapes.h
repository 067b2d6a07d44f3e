/* Layouts from applications, by name, and the text "ORIGIN -> TARGET". weft-info shares them. */
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include <stddef.h>

struct shape {
    const char *name, *about, *text;
};

/* Ends with a null name. */
extern const struct shape shapes[];

/* Null if `name` is no shape's. */
const struct shape *shape_find(const char *name);

/* `cause` says why `text` did not parse. This replaces it if a shape's name was probably meant. */
void shape_explain(const char *text, char *cause, size_t room);

/*
 * Layout text for each side, from a shape's name, "ORIGIN -> TARGET", or one layout for both. The
 * caller frees the result, which holds both texts. Null if memory runs out.
 */
char *shape_sides(const char *text, const char **origin, const char **target);

#endif
