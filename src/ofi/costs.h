/* What each provider's operations cost, for the planner. */
#ifndef WF_OFI_COSTS_H
#define WF_OFI_COSTS_H

#include "base/costs.h"

/* The costs in force for a provider's name, such as "verbs;ofi_rxm", with the settings applied. */
void wf_provider_costs(const char *provider, struct wf_costs *costs);

#endif
