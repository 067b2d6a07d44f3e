/* Whoever can reach the memory combines the elements, under the lock of state/update.h. */
#include "win/scheme/scheme.h"

const struct wf_atomic_scheme wf_atomic_cpu = {"cpu", wf_route_plan, wf_route, true};
