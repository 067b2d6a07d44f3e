#include "shapes.h"

#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define FACE(subsizes, starts) "subarray([130,130,130], " subsizes ", " starts ", double)"
#define WEATHER(start) "subarray([134,40,70], [3,40,64], [" start ",0,3], fortran, float)"

const struct shape shapes[] = {
    {"struct-16", "16 resized structs of a double and an int",
     "16 * resized(0, 16, struct(double @ 0, int @ 8))"},
    {"struct-16k", "16,384 of them", "16k * resized(0, 16, struct(double @ 0, int @ 8))"},
    {"particles", "position, id and charge out of 4,096 particles of 80 bytes",
     "4k * resized(0, 80, struct(3 * double @ 0, int @ 48, float @ 64))"},
    {"face-points", "the face of a 128^3 grid whose cells lie apart, to the opposite ghost layer",
     FACE("[128,128,1]", "[1,1,128]") "->" FACE("[128,128,1]", "[1,1,0]")},
    {"face-rows", "the face of that grid that is made of rows",
     FACE("[128,1,128]", "[1,128,1]") "->" FACE("[128,1,128]", "[1,0,1]")},
    {"qcd", "a face of a 16^4 lattice of SU(3) vectors, even and odd sites apart",
     "hvector(2, 1, 768k, vector(256, 8, 128, 6 * float))"},
    {"weather", "a halo three columns wide of a Fortran field with 40 levels",
     WEATHER("128") "->" WEATHER("0")},
    {"mesh", "a dense buffer to 8,192 irregular points of three doubles",
     "24k * double -> random(8k, 1, 1..16, 3 * double)"},
    {"ragged", "512 rows of 1 to 63 doubles", "random(512, 1..63, 1..32, double)"},
    {"transpose", "a 256 x 256 matrix of doubles to its transpose, as in an FFT",
     "64k * double -> 256 * resized(0, 8, vector(256, 1, 256, double))"},
    {"cyclic", "a local array to its block-cyclic share of a 512 x 512 matrix",
     "64k * double -> darray(0, [512,512], [cyclic(16),cyclic(16)], [2,2], double)"},
    {"gather", "two doubles out of every eight, to a dense buffer",
     "vector(16k, 2, 8, double) -> 32k * double"},
    {"slabs", "32 slabs of 64 KiB, with different strides on the two sides",
     "vector(32, 8k, 16k, double) -> vector(32, 8k, 12k, double)"},
    {"patch", "a dense buffer to a 16 x 16 patch of a 64 x 64 array of integers",
     "256 * int64 -> subarray([64,64], [16,16], [0,0], int64)"},
    {0},
};

const struct shape *shape_find(const char *name)
{
    int64_t index;

    for (const struct shape *shape = shapes; shape->name; shape++)
        if (wf_parse_choice(name, shape->name, &index))
            return shape;
    return NULL;
}

static const char *nearest_shape(const char *word)
{
    for (size_t distance = 1; distance <= 2 && strlen(word) > 2; distance++)
        for (const struct shape *shape = shapes; shape->name; shape++)
            if (wf_edit_distance(word, strlen(word), shape->name) == distance)
                return shape->name;
    return NULL;
}

void shape_explain(const char *text, char *cause, size_t room)
{
    const char *nearest = nearest_shape(text);

    if (nearest)
        snprintf(cause, room, "the layout \"%s\" is unknown; did you mean %s?", text, nearest);
    else if (!strpbrk(text, "(*>"))
        snprintf(cause, room,
                 "the layout \"%.80s\" is not an element or a shape; --help lists the shapes",
                 text);
}

char *shape_sides(const char *text, const char **origin, const char **target)
{
    const struct shape *shape = shape_find(text);
    char *both = strdup(shape ? shape->text : text), *arrow;

    if (!both)
        return NULL;
    arrow = strstr(both, "->");
    *origin = both;
    *target = arrow ? arrow + 2 + strspn(arrow + 2, " ") : both;
    while (arrow && arrow > both && arrow[-1] == ' ')
        arrow--;
    if (arrow)
        *arrow = '\0';
    return both;
}
