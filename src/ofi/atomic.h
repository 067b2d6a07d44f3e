/* libfabric's names for Weft's atomics. */
#ifndef WF_OFI_ATOMIC_H
#define WF_OFI_ATOMIC_H

#include "ofi/provider.h"

#include <rdma/fi_domain.h>
#include <weft/type.h>

struct wf_atomic_name {
    enum fi_datatype type;
    enum fi_op op;
};

/* Returns false if libfabric has no name for it, or the quirks rule it out. */
bool wf_atomic_name(const struct wf_quirks *quirks, enum weft_basic basic, enum weft_op op,
                    bool swap, struct wf_atomic_name *name);

#endif
