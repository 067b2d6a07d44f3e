/* Copy kernels for AVX2. */
#include "dtype/kernels.h"

#ifdef __x86_64__
#define TARGET WF_AVX2
#define WIDTH 32
#include "dtype/copy_template.h"

WF_INLINE TARGET void move_short(char *to, const char *from, int64_t length)
{
    move_by_size(to, from, length);
}

const struct wf_mover wf_copy_avx2 = {copy_run, copy_rows, copy_list};

TARGET void wf_transpose_avx2(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                              int64_t rows, int64_t columns, int64_t length)
{
    transpose_plainly(to, to_stride, from, from_stride, rows, columns, length);
}
#endif
