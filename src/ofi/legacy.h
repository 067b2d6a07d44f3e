/*
 * The old calls, until src/win uses the transport's table: messages, RMA and atomics. Nothing here
 * waits, and callers serialise all calls. A call that posts may return WF_AGAIN.
 */
#ifndef WF_OFI_LEGACY_H
#define WF_OFI_LEGACY_H

#include "base/costs.h"
#ifndef WF_BASE_TRANSPORT_H
#include "base/buffer.h"
#endif
#include "base/costs.h"
#include "ofi/provider.h"

#include <poll.h>
#include <sys/uio.h>
#include <weft/type.h>

#ifndef WF_BASE_TRANSPORT_H
enum {
    WF_ADDRESS_MAX = 96,
    WF_IOV_MAX = 16,    /* entries in either list of one post, whatever the provider allows */
    WF_ATOMIC_MAX = 64, /* bytes in one atomic post */
    WF_SLEEP_MAX = 4,
    WF_UNREGISTERED = 2, /* like WF_AGAIN, not an error: use a bounce buffer instead */
};
#endif

/* What the layers above may know of the provider. */
struct wf_fabric {
    char provider[32], nic[64], version[16];
    char dialect[96]; /* equal on ranks that can talk to each other */
    size_t local_entries, remote_entries;
    int64_t transfer_max;
    int64_t chunk_max; /* a buffer holds this and WF_MESSAGE_OVERHEAD */
    bool registers_local, has_atomics;
    bool queues_freely;       /* an idle endpoint refuses a send only for want of a connection */
    bool reads_follow_writes; /* a read is not served before earlier writes have landed */
    enum wf_delivery delivery;
    struct wf_costs costs; /* with the settings applied */
};

/* Does nothing if the endpoint is open. */
int wf_legacy_open(int host_rank, wf_receive_fn *receive);
void wf_ofi_close(void);

/* Null until the endpoint is open. */
extern const struct wf_fabric *wf_fabric;

int wf_ofi_address(char address[WF_ADDRESS_MAX]);
int wf_ofi_add_peer(const char address[WF_ADDRESS_MAX], uint64_t *peer);

/* Runs completions and hands over messages. Returns how many. */
int wf_ofi_poll(void);

/* Whether any post has yet to complete. */
bool wf_ofi_busy(void);

/*
 * Call before sleeping. Returns WF_AGAIN if there is more to poll; else gives the descriptors that
 * become ready when there is, or none if the sleeper must wake by itself.
 */
int wf_ofi_prepare_sleep(struct pollfd descriptors[WF_SLEEP_MAX], size_t *count);

/* Memory that peers may read and write, at `address` + offset with `key`. */
struct wf_exposure {
    void *registration;
    uint64_t address, key;
};

int wf_ofi_expose(void *base, size_t size, struct wf_exposure *exposure);
void wf_ofi_withdraw(struct wf_exposure *exposure);

/* Registered buffers, from a pool with a cap. Null while all are in use. */
struct wf_buffer *wf_ofi_buffer_take(void);
void wf_ofi_buffer_return(struct wf_buffer *buffer);

/* Called once for each post that names it, from wf_ofi_poll(). `failure` is null or the cause. */
struct wf_completion {
    void (*done)(struct wf_completion *completion, const char *failure);
    bool abandoned; /* nobody waits any more, so a late result stays in the scratch */
};

/* On success the buffer goes back to the pool. Only a failed send reaches `on_failure`. */
int wf_ofi_send(uint64_t peer, struct wf_buffer *buffer, size_t length,
                struct wf_completion *on_failure);

/* The same for at most WF_SHORT_MAX bytes, which are copied, so that no buffer is needed. */
int wf_ofi_send_short(uint64_t peer, const void *message, size_t length,
                      struct wf_completion *on_failure);

/* One read or write. The lists are equally long in bytes, within wf_fabric's limits, and copied. */
struct wf_transfer {
    uint64_t peer, key;
    const struct iovec *local, *remote;
    size_t local_count, remote_count;
    struct wf_buffer *buffer; /* the one that holds `local`, if any */
    struct wf_completion *completion;
    bool read;
    bool last;   /* no more writes of this operation follow */
    bool copied; /* set on return if a write's source is free already */
};

/*
 * Once all writes of an operation have completed its data is at the target, unless delivery is
 * WF_DELIVERY_READ_BEHIND. May return WF_UNREGISTERED if there is no `buffer`.
 */
int wf_ofi_transfer(struct wf_transfer *transfer);

/* One fetching atomic on contiguous elements. `operand` and `compare` are copied. */
struct wf_atomic {
    uint64_t peer, key, address;
    enum weft_basic basic;
    enum weft_op op;
    size_t count, bytes;
    const void *operand;
    const void *compare; /* if not null, this is a compare-and-swap and `op` is ignored */
    void *result;
    struct wf_completion *completion;
};

/* The most elements in one post; 0 if the provider lacks the combination. */
size_t wf_ofi_atomic_count(enum weft_basic basic, enum weft_op op, bool swap);
int wf_ofi_atomic(const struct wf_atomic *atomic);

#endif
