/* Vector reductions for AVX-512. */
#include "dtype/kernels/kernels.h"

#ifdef __x86_64__
#define TARGET WF_AVX512
#define WIDTH 64
#define TABLE wf_reducers_avx512
#include "dtype/kernels/reduce_template.h"
#endif
