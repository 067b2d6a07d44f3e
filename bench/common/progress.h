/* The progress bar. Until progress_enable() has found a terminal, these calls print nothing. */
#ifndef BENCH_PROGRESS_H
#define BENCH_PROGRESS_H

#include <stddef.h>
#include <stdint.h>

#define PROGRESS_CHOICES "auto|always|never"
enum progress_mode { PROGRESS_AUTO, PROGRESS_ALWAYS, PROGRESS_NEVER };

void progress_enable(enum progress_mode mode);
void progress_show(size_t done, size_t total, const char *what);

/* Call before printing anything else. */
void progress_clear(void);

/* The case that a process has last begun. A report reads it from a step that does not end. */
struct progress_note {
    int64_t began;
    char what[256];
};

/* Once it has a file, progress_note() keeps the latest note at the start of that. */
void progress_keep_notes(int descriptor);
void progress_note(const char *what);

#endif
