/* The sections of weft-info's report. Each returns 0, or an error that weft_last_error() names. */
#ifndef TOOLS_INFO_H
#define TOOLS_INFO_H

#include <stdint.h>

int show_build(void);
int show_providers(void);
int show_choice(void);
int show_settings(void);

/* `text` is a shape's name, a layout, or "ORIGIN -> TARGET". */
int show_layout(const char *text, int64_t count, int64_t iovecs);

/* Prints "  LABEL  VALUE", with the values in one column. */
void show_line(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A size in the largest unit that divides it, as in "64 KiB". Valid until the end of the block. */
#define SIZE_TEXT(bytes) size_text((uint64_t)(bytes), (char[SIZE_TEXT_MAX]){0})
enum { SIZE_TEXT_MAX = 32 };
const char *size_text(uint64_t bytes, char text[SIZE_TEXT_MAX]);

#endif
