/* The job key or VNI that a fabric wants from every process of a job. */
#ifndef WF_OFI_CREDENTIALS_H
#define WF_OFI_CREDENTIALS_H

#include "ofi/provider.h"

/* Puts them into provider->info where they belong there, and appends them to provider->dialect. */
int wf_credentials_attach(struct wf_provider *provider);

/* fi_domain, for which some providers want the key in the environment. Returns libfabric's code. */
int wf_credentials_open_domain(const struct wf_provider *provider, struct fid_fabric *fabric,
                               struct fid_domain **domain);

#endif
