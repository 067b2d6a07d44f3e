/* Copy kernels for AVX2. */
#include "dtype/kernels.h"

#ifdef __x86_64__
#define TARGET WF_AVX2
#define WIDTH 32
#define TABLE wf_copy_avx2
#include "dtype/copy_template.h"
#endif
