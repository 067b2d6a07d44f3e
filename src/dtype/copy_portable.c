/* Copy kernels for any CPU. */
#define TARGET
#define WIDTH 16
#include "dtype/copy_template.h"

WF_INLINE void move_short(char *to, const char *from, int64_t length)
{
    move_by_size(to, from, length);
}

const struct wf_mover wf_copy_portable = {copy_run, copy_rows, copy_list};

void wf_transpose_portable(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                           int64_t rows, int64_t columns, int64_t length)
{
    transpose_plainly(to, to_stride, from, from_stride, rows, columns, length);
}
