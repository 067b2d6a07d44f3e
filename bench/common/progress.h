/* The progress bar. Until progress_enable() has found a terminal, these calls print nothing. */
#ifndef BENCH_PROGRESS_H
#define BENCH_PROGRESS_H

#include <stddef.h>

#define PROGRESS_CHOICES "auto|always|never"
enum progress_mode { PROGRESS_AUTO, PROGRESS_ALWAYS, PROGRESS_NEVER };

void progress_enable(enum progress_mode mode);
void progress_show(size_t done, size_t total, const char *what);

/* Call before printing anything else. */
void progress_clear(void);

#endif
