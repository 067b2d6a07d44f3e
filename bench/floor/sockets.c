/* The wire as a TCP socket. MPI only introduces the two ranks. */
#include "steps.h"

#include <errno.h>
#include <mpi.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>

static int connection, events;

static int check(long result, const char *call)
{
    if (result < 0) {
        perror(call);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return (int)result;
}

void connect_ranks(void)
{
    const struct addrinfo kind = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct sockaddr_in address;
    socklen_t size = sizeof address;

    connection = check(socket(AF_INET, SOCK_STREAM, 0), "socket");
    if (rank == 0) {
        char host[MPI_MAX_PROCESSOR_NAME];
        struct addrinfo *found;

        MPI_Get_processor_name(host, &(int){0});
        check(getaddrinfo(host, NULL, &kind, &found) ? -1 : 0, "getaddrinfo");
        check(bind(connection, found->ai_addr, found->ai_addrlen), "bind");
        check(listen(connection, 1), "listen");
        check(getsockname(connection, (struct sockaddr *)&address, &size), "getsockname");
        freeaddrinfo(found);
    }
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0)
        connection = check(accept(connection, NULL, NULL), "accept");
    else
        check(connect(connection, (struct sockaddr *)&address, size), "connect");
    check(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), "setsockopt");
    events = check(epoll_create1(0), "epoll_create1");
    check(epoll_ctl(events, EPOLL_CTL_ADD, connection, &(struct epoll_event){.events = EPOLLIN}),
          "epoll_ctl");
}

void give(const void *data, size_t bytes)
{
    check(send(connection, data, bytes, 0), "send");
}

/* It polls a set of sockets, as a rank must that any other may reach. */
void take(void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (epoll_wait(events, &(struct epoll_event){0}, 1, 0) < 1)
            continue;
        const ssize_t got = recv(connection, (char *)data + done, bytes - done, 0);

        errno = got ? errno : ECONNRESET;
        done += (size_t)check(got ? got : -1, "recv");
    }
}

/* The kernel has it all once send() returns. */
void finish_giving(void)
{
}
