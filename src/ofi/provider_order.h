/* The order of preference among what fi_getinfo offers. */
#ifndef WF_OFI_PROVIDER_ORDER_H
#define WF_OFI_PROVIDER_ORDER_H

#include <stdbool.h>

struct fi_info;

/*
 * Sorts a list that is not empty, best first, and drops unfit entries and all but one for each NIC.
 * Returns libfabric's code; after an error there is no list left to free.
 */
int wf_offers_sort(struct fi_info **list);

/* Whether Weft would use it with FI_PROVIDER unset. */
bool wf_offer_is_default(const struct fi_info *offer);

/* Whether two NICs are as good as each other, and ranks on them can expect to meet. */
bool wf_offers_alike(const struct fi_info *a, const struct fi_info *b);

#endif
