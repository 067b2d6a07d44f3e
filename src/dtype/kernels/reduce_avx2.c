/* Vector reductions for AVX2. */
#include "dtype/kernels/kernels.h"

#ifdef __x86_64__
#define TARGET WF_AVX2
#define WIDTH 32
#define TABLE wf_reducers_avx2
#include "dtype/kernels/reduce_template.h"
#endif
