/* For the layer's own tests: an endpoint that talks to itself, and a process for each case. */
#ifndef STRICT_RIG_H
#define STRICT_RIG_H

#include "base/util.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdbool.h>

#define ANY_ACCESS (FI_SEND | FI_RECV | FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE)
#define CHECK(condition) ((condition) ? (void)0 : rig_fail(#condition, __LINE__))

/* Repeats a call for as long as it asks for that. */
#define POST(call)                                                                                 \
    do {                                                                                           \
        ssize_t posted;                                                                            \
        while ((posted = (call)) == -FI_EAGAIN)                                                    \
            fi_cq_read(rig.cq, NULL, 0);                                                           \
        CHECK(posted == 0);                                                                        \
    } while (0)

enum { RIG_WORDS = 4096 };

extern struct rig {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_ep *ep;
    int fd; /* or -1 */
    fi_addr_t self;
    struct fi_context2 contexts[64];
    uint64_t local[RIG_WORDS], remote[RIG_WORDS];
    struct fid_mr *local_mr, *remote_mr;
    void *desc;            /* of `local` */
    uint64_t address, key; /* of `remote` */
} rig;

struct rig_case {
    const char *name, *profile;
    void (*body)(void);
    const char *breach;   /* words that the case must die with; null if it must succeed */
    const char *variable; /* NAME=value, or a name to unset */
    bool atomics;
};

#define CASE(function, ...)                                                                        \
    {                                                                                              \
        .name = #function, .body = function, .profile = __VA_ARGS__                                \
    }

/* Returns the program's exit status. */
int rig_run(const struct rig_case *cases, size_t count);

_Noreturn void rig_fail(const char *condition, int line);
struct fi_info *rig_hints(void);
struct fid_mr *rig_register(void *base, size_t length, uint64_t access);
struct fi_cq_msg_entry rig_wait(void);
/* Moves one word between the same index of `local` and `remote`, with that index's context. */
void rig_write(int index, uint64_t flags);
void rig_read(int index);
/* Operands start at local[0], results at local[RIG_WORDS / 2], compared values at local[1]. */
void rig_atomic(enum fi_datatype datatype, enum fi_op op, size_t count, uint64_t offset);

#endif
