/* Job keys and VNIs. Each becomes a hash in the endpoint's name, which peers must share. */
#include "strict.h"

#include <stdlib.h>
#include <string.h>

enum { PSM2_KEY_SIZE = 16, CXI_KEY_SIZE = 8, CXI_VNI_OFFSET = 4 };

static const char hex_digits[] = "0123456789abcdefABCDEF";

static uint64_t hash_text(const char *text)
{
    return wf_hash(WF_HASH_SEED, text, strlen(text));
}

static uint64_t hash_key(const uint8_t *key, size_t size)
{
    bool cxi = options.profile->credential == CREDENTIAL_CXI;
    uint16_t vni;

    if (size != (cxi ? CXI_KEY_SIZE : PSM2_KEY_SIZE))
        breach("an auth_key of %zu bytes", size);
    if (!cxi)
        return wf_hash(WF_HASH_SEED, key, size);
    memcpy(&vni, key + CXI_VNI_OFFSET, sizeof vni);
    return vni;
}

/* prov/psm2/src/psmx2_domain.c, psmx2_init.c. Endpoints may still bring a key of their own. */
static uint64_t psm2_job(const struct fi_info *info)
{
    const char *uuid = getenv("FI_PSM2_UUID");

    if (info->ep_attr->auth_key)
        return hash_key(info->ep_attr->auth_key, info->ep_attr->auth_key_size);
    if (!uuid)
        uuid = getenv("OMPI_MCA_orte_precondition_transports");
    return uuid ? hash_text(uuid) : 0;
}

/* prov/opx/src/fi_opx_domain.c */
static uint64_t opx_job(void)
{
    static const char *const names[] = {"FI_OPX_UUID", "SLURM_JOB_ID", "I_MPI_HYDRA_UUID"};

    for (size_t i = 0; i < WF_COUNT(names); i++) {
        const char *key = getenv(names[i]);

        if (!key)
            continue;
        if (!*key || strlen(key) > 32 || key[strspn(key, hex_digits)])
            breach("no job key: %s is not 1 to 32 hex digits", names[i]);
        return hash_text(key);
    }
    breach("no job key: opx would share its constant with every other job");
}

/* prov/cxi/src/cxip_nic.c, on a system that has no default service. */
static int cxi_job(const struct fi_domain_attr *domain, uint64_t *job)
{
    const char *vnis = getenv("SLINGSHOT_VNIS");

    if (domain->auth_key)
        *job = hash_key(domain->auth_key, domain->auth_key_size);
    else if (vnis && getenv("SLINGSHOT_DEVICES") && getenv("SLINGSHOT_SVC_IDS"))
        *job = strtoul(vnis, NULL, 10);
    else
        return -FI_ENOSYS;
    return 0;
}

int credentials_of_domain(const struct fi_info *info, uint64_t *job)
{
    *job = 0;
    if (options.profile->credential == CREDENTIAL_PSM2)
        *job = psm2_job(info);
    if (options.profile->credential == CREDENTIAL_OPX)
        *job = opx_job();
    return options.profile->credential == CREDENTIAL_CXI ? cxi_job(info->domain_attr, job) : 0;
}

uint64_t credentials_of_endpoint(const struct fi_info *info, uint64_t domain_job)
{
    enum credential kind = options.profile->credential;

    if (info->ep_attr->auth_key && (kind == CREDENTIAL_PSM2 || kind == CREDENTIAL_CXI))
        return hash_key(info->ep_attr->auth_key, info->ep_attr->auth_key_size);
    if (kind == CREDENTIAL_PSM2 && !domain_job)
        breach("no job key: psm2 would share its constant with every other job");
    return domain_job;
}
