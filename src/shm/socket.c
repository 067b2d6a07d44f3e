#include "shm/socket.h"

#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct kept {
    struct wf_list link;
    struct wf_parcel parcel;
};

union ancillary {
    char bytes[CMSG_SPACE(sizeof(int)) + CMSG_SPACE(sizeof(struct ucred))];
    struct cmsghdr alignment;
};

static socklen_t name(uint64_t id, const char *role, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return (socklen_t)offsetof(struct sockaddr_un, sun_path) + 1 +
           (socklen_t)snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                               "weft-%016" PRIx64 "-%s", id, role);
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool open_named(uint64_t id, const char *role, int *opened)
{
    struct sockaddr_un address;
    socklen_t length = name(id, role, &address);

    *opened = new_socket();
    return *opened >= 0 && !bind(*opened, (struct sockaddr *)&address, length) &&
           !setsockopt(*opened, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
}

int wf_sockets_open(struct wf_sockets *sockets, uint64_t id)
{
    *sockets = (struct wf_sockets){id, -1, -1, -1, WF_LIST_INIT(sockets->kept)};
    if (open_named(id, "files", &sockets->parcels) && open_named(id, "bell", &sockets->bell) &&
        open_named(id, "state", &sockets->requests))
        return WEFT_OK;
    wf_error_set("cannot open a local socket: %s", strerror(errno));
    wf_sockets_close(sockets);
    return WEFT_ERR_SYSTEM;
}

static void close_if_open(int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}

void wf_sockets_disown(struct wf_sockets *sockets)
{
    if (!sockets->id)
        return;
    close_if_open(&sockets->parcels);
    close_if_open(&sockets->bell);
    close_if_open(&sockets->requests);
}

void wf_sockets_close(struct wf_sockets *sockets)
{
    for (struct wf_list *link; sockets->id && (link = wf_list_take(&sockets->kept));) {
        struct kept *kept = WF_CONTAINER(link, struct kept, link);

        close_if_open(&kept->parcel.file);
        free(kept);
    }
    wf_sockets_disown(sockets);
    sockets->id = 0;
}

static int send_file(const struct wf_sockets *sockets, uint64_t to, const char *role, uint64_t tag,
                     int file)
{
    uint64_t label[] = {tag, sockets->id};
    struct iovec body = {label, sizeof label};
    struct sockaddr_un address;
    union ancillary extra = {0};
    struct msghdr message = {.msg_name = &address,
                             .msg_namelen = name(to, role, &address),
                             .msg_iov = &body,
                             .msg_iovlen = 1};

    if (file >= 0) {
        message.msg_control = &extra;
        message.msg_controllen = CMSG_SPACE(sizeof file);
        extra.alignment.cmsg_level = SOL_SOCKET;
        extra.alignment.cmsg_type = SCM_RIGHTS;
        extra.alignment.cmsg_len = CMSG_LEN(sizeof file);
        memcpy(extra.bytes + CMSG_LEN(0), &file, sizeof file);
    }
    if (sendmsg(sockets->parcels, &message, MSG_NOSIGNAL) >= 0)
        return WEFT_OK;
    if (errno == EAGAIN || errno == EINTR || errno == ETOOMANYREFS)
        return WF_AGAIN;
    return wf_fail(WEFT_ERR_SYSTEM, "cannot pass shared memory to a rank of this host: %s",
                   strerror(errno));
}

int wf_parcel_send(const struct wf_sockets *sockets, uint64_t to, uint64_t tag, int file)
{
    return send_file(sockets, to, "files", tag, file);
}

/* From a socket of its own, since what waits at a stopped worker counts against its sender. */
int wf_request_send(uint64_t to, int file)
{
    struct wf_sockets nameless = {.parcels = new_socket()};
    const int error = send_file(&nameless, to, "state", 0, file);

    close_if_open(&nameless.parcels);
    return error;
}

/* Any user may write to the socket, so what is not from this one is dropped. */
static bool receive(int from, struct wf_parcel *parcel)
{
    for (;;) {
        uint64_t label[2] = {0};
        struct iovec body = {label, sizeof label};
        union ancillary extra;
        struct msghdr message = {.msg_iov = &body,
                                 .msg_iovlen = 1,
                                 .msg_control = &extra,
                                 .msg_controllen = sizeof extra};
        struct ucred sender = {.uid = (uid_t)-1};
        ssize_t length = recvmsg(from, &message, MSG_CMSG_CLOEXEC);
        int files[2] = {-1, -1}; /* the padding has room for a second */

        if (length < 0)
            return false;
        for (struct cmsghdr *c = CMSG_FIRSTHDR(&message); c; c = CMSG_NXTHDR(&message, c)) {
            if (c->cmsg_type == SCM_CREDENTIALS)
                memcpy(&sender, CMSG_DATA(c), sizeof sender);
            else if (c->cmsg_type == SCM_RIGHTS && c->cmsg_len <= CMSG_LEN(sizeof files))
                memcpy(files, CMSG_DATA(c), c->cmsg_len - CMSG_LEN(0));
        }
        close_if_open(&files[1]);
        if (length == sizeof label && (sender.uid == getuid() || sender.uid == geteuid())) {
            *parcel = (struct wf_parcel){label[0], label[1], files[0], sender.pid};
            return true;
        }
        close_if_open(&files[0]);
    }
}

bool wf_request_take(const struct wf_sockets *sockets, int *file)
{
    struct wf_parcel parcel;

    if (!sockets->id || !receive(sockets->requests, &parcel))
        return false;
    *file = parcel.file;
    return true;
}

int wf_sockets_each(void (*visit)(uint64_t id, uint64_t inode, void *context), void *context)
{
    FILE *table = fopen("/proc/net/unix", "re");

    if (!table)
        return wf_fail(WEFT_ERR_SYSTEM, "cannot read /proc/net/unix: %s", strerror(errno));
    for (char line[512]; fgets(line, sizeof line, table);) {
        char *name = strstr(line, " @weft-"), *rest;
        const uint64_t id = name ? strtoull(name + strlen(" @weft-"), &rest, 16) : 0;
        const char *inode = id ? memrchr(line, ' ', (size_t)(name - line)) : NULL;

        if (inode && strcmp(rest, "-state\n") == 0)
            visit(id, strtoull(inode, NULL, 10), context);
    }
    fclose(table);
    return WEFT_OK;
}

int wf_parcel_collect(struct wf_sockets *sockets, uint64_t tag, struct wf_parcel *parcel)
{
    struct kept *kept;

    WF_LIST_EACH (link, &sockets->kept) {
        kept = WF_CONTAINER(link, struct kept, link);
        if (kept->parcel.tag == tag) {
            *parcel = kept->parcel;
            wf_list_remove(link);
            free(kept);
            return WEFT_OK;
        }
    }
    /* Allocating first means that a parcel for another collector is never lost. */
    kept = malloc(sizeof *kept);
    if (!kept)
        return WF_AGAIN;
    if (!receive(sockets->parcels, &kept->parcel)) {
        free(kept);
    } else if (kept->parcel.tag == tag) {
        *parcel = kept->parcel;
        free(kept);
        return WEFT_OK;
    } else {
        wf_list_append(&sockets->kept, &kept->link);
    }
    return WF_AGAIN;
}

bool wf_process_alive(uint64_t id)
{
    struct sockaddr_un address;
    socklen_t length = name(id, "bell", &address);
    int probe = new_socket();
    bool gone =
        probe >= 0 && connect(probe, (struct sockaddr *)&address, length) && errno == ECONNREFUSED;

    close_if_open(&probe);
    return !gone;
}

void wf_bell_ring(const struct wf_sockets *sockets, uint64_t to)
{
    struct sockaddr_un address;
    socklen_t length = name(to, "bell", &address);

    sendto(sockets->bell, "", 1, MSG_NOSIGNAL, (struct sockaddr *)&address, length);
}

void wf_bell_silence(const struct wf_sockets *sockets)
{
    char byte;

    while (recv(sockets->bell, &byte, 1, 0) >= 0)
        continue;
}
