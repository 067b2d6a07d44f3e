/* The order of preference among what fi_getinfo offers. */
#ifndef WF_OFI_PROVIDER_ORDER_H
#define WF_OFI_PROVIDER_ORDER_H

#include <stdbool.h>

struct fi_info;

/* Takes a list and returns it best first, without unfit entries and with one for each NIC. */
struct fi_info *wf_offers_sort(struct fi_info *list);

/* Whether Weft would use it with FI_PROVIDER unset. */
bool wf_offer_is_default(const struct fi_info *offer);

/* Whether two NICs are as good as each other, and ranks on them can expect to meet. */
bool wf_offers_alike(const struct fi_info *a, const struct fi_info *b);

#endif
