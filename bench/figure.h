/* Turns results into gnuplot commands. */
#ifndef BENCH_FIGURE_H
#define BENCH_FIGURE_H

#include "reader.h"

#include <stdio.h>

#define PICTURE_CHOICES "png|svg|pdf|gp"
enum picture { PICTURE_PNG, PICTURE_SVG, PICTURE_PDF, PICTURE_SCRIPT };

/* The commands draw on gnuplot's standard output. False comes with a refusal. */
bool figure_write(FILE *script, const struct results *results, enum picture picture,
                  const char *title);

#endif
