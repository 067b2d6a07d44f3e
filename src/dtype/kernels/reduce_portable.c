/* Vector reductions for any CPU: the compiler maps 16-byte vectors onto what it has. */
#define TARGET
#define WIDTH 16
#define TABLE wf_reducers_portable
#include "dtype/kernels/reduce_template.h"
