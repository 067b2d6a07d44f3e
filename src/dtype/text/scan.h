/* Reading layout text. After the first error nothing more is accepted, so callers check once. */
#ifndef WF_DTYPE_SCAN_H
#define WF_DTYPE_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WF_WORD_MAX = 32 };

struct wf_scanner {
    const char *start, *at;
    int status;
    int depth;         /* of the layout being read */
    int64_t alignment; /* the strictest in the struct member being read */
    int64_t generated; /* random blocks so far */
};

/* Records an error whose text gives the column of `place` and points at it. */
void wf_scan_fail(struct wf_scanner *text, const char *place, int status, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

const char *wf_scan_space(struct wf_scanner *text); /* skips it, and returns the place */
bool wf_scan_mark(struct wf_scanner *text, char mark);
void wf_scan_expect(struct wf_scanner *text, char mark, const char *purpose);
bool wf_scan_word(struct wf_scanner *text, const char *name);
int64_t wf_scan_number(struct wf_scanner *text, const char *what);
size_t wf_scan_word_length(const char *at);

#endif
