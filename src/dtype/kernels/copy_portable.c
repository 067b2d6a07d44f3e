/* Copy kernels for any CPU. */
#define TARGET
#define WIDTH 16
#define TABLE wf_copy_portable
#include "dtype/kernels/copy_template.h"
