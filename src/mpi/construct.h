/* One level of an MPI datatype, built with Weft's constructors. */
#ifndef WF_MPI_CONSTRUCT_H
#define WF_MPI_CONSTRUCT_H

#include "content.h"

/* The type has the host's bounds, whatever Weft's own rules would give. Gives an MPI error class.
 */
int wf_construct(const struct wf_recipe *recipe, weft_type **type);

#endif
