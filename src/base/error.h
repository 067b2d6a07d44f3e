/* Errors are described once, where the cause is known, and then only passed up. */
#ifndef WF_BASE_ERROR_H
#define WF_BASE_ERROR_H

#include <weft/error.h>

enum { WF_ERROR_TEXT = 384 };

/* Not an error: nothing was done for want of room, so make progress and call again. */
enum { WF_AGAIN = 1 };

/* Sets the text that weft_last_error() returns. Arguments may point into the current text. */
void wf_error_set(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* return wf_fail(WEFT_ERR_RANK, "rank %d is ...", rank); a macro, so that analysers see the code.
 */
#define wf_fail(code, ...) (wf_error_set(__VA_ARGS__), (code))

#define wf_fail_memory(what) wf_fail(WEFT_ERR_NOMEM, "out of memory for %s", what)

#endif
