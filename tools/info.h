/* The sections of weft-info's report. Each returns 0, or an error that weft_last_error() names. */
#ifndef TOOLS_INFO_H
#define TOOLS_INFO_H

#include "report.h"

int show_build(void);
int show_mpi(void);
int show_providers(void);
int show_choice(void);
int show_settings(void);
int show_state(void);

/* The lines of the first section that tell which front ends there are. */
void show_front_ends(void);

/* `text` is a shape's name, a layout, or "ORIGIN -> TARGET". */
int show_layout(const char *text, int64_t count, int64_t iovecs);

#endif
