/*
 * The messages that some steps need, on a bare TCP socket between two ranks. No library can take
 * less. MPI only starts the ranks and introduces them. Prints each step's microseconds.
 *
 *   mpicc -O2 sockets.c -o sockets && mpirun -n 2 --map-by node ./sockets
 */
#include <errno.h>
#include <mpi.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

enum { HEADER = 32, LARGE = 128 << 10, PICKS = 3000, BATCHES = 9, STEPS = 200 };
enum { CHUNK = 60 << 10, FACE = 128, EDGE = FACE + 2 };

static int rank, connection, events;
static int picks[PICKS], places[PICKS];
static double cells[20 * PICKS], results[3 * PICKS], out[LARGE / 8], in[LARGE / 8];
static double grid[EDGE * EDGE * EDGE];

static int check(long result, const char *call)
{
    if (result < 0) {
        perror(call);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return (int)result;
}

static void connect_ranks(void)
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

static void give(size_t bytes)
{
    check(send(connection, out, bytes, 0), "send");
}

/* It polls a set of sockets, as a rank must that any other may reach. */
static void take(size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (epoll_wait(events, &(struct epoll_event){0}, 1, 0) < 1)
            continue;
        const ssize_t got = recv(connection, (char *)in + done, bytes - done, 0);

        errno = got ? errno : ECONNRESET;
        done += (size_t)check(got ? got : -1, "recv");
    }
}

static void ask_and_answer(size_t bytes)
{
    (rank ? take : give)(bytes);
    (rank ? give : take)(HEADER);
}

static void get_word(void)
{
    ask_and_answer(HEADER);
}

static void put_large(void)
{
    ask_and_answer(LARGE);
}

/* Blocks of doubles, packed a chunk at a time so that the target unpacks meanwhile. */
static inline __attribute__((always_inline)) void put_strided(size_t count, size_t block,
                                                              size_t from_stride, size_t to_stride)
{
    const size_t bytes = block * sizeof *out;

    for (size_t first = 0, blocks; first < count; first += blocks) {
        blocks = (count - first) * bytes < CHUNK * 3 / 2 ? count - first : CHUNK / bytes;
        for (size_t i = 0; !rank && i < blocks; i++)
            memcpy(out + i * block, grid + (first + i) * from_stride, bytes);
        (rank ? take : give)(blocks * bytes);
        for (size_t i = 0; rank && i < blocks; i++)
            memcpy(grid + (first + i) * to_stride, in + i * block, bytes);
    }
    (rank ? give : take)(HEADER);
    __asm__ volatile("" : : "r"(grid) : "memory");
}

static void put_face_points(void)
{
    put_strided((size_t)FACE * FACE, 1, EDGE, EDGE);
}

static void put_face_rows(void)
{
    put_strided(FACE, FACE, (size_t)EDGE * EDGE, (size_t)EDGE * EDGE);
}

static void put_gather(void)
{
    put_strided((size_t)FACE * FACE, 2, 8, 2);
}

/* Each epoch's number crosses the target's post. */
static void pipeline(void)
{
    for (int i = 0; i < 64; i++) {
        give(HEADER);
        take(HEADER);
    }
}

/* In each fence, one rank's signal follows its data and the other's travels alone. */
static void pingpong(void)
{
    enum { BLOCKS = 64, BLOCK = 8, STRIDE = 12, BYTES = BLOCKS * BLOCK * sizeof *out };

    for (int turn = 0; turn < 2; turn++) {
        for (size_t i = 0; rank == turn && i < BLOCKS; i++)
            memcpy(out + i * BLOCK, cells + i * STRIDE, BLOCK * sizeof *out);
        give(HEADER + (rank == turn ? BYTES : 0));
        take(HEADER + (rank == turn ? 0 : BYTES));
        for (size_t i = 0; rank != turn && i < BLOCKS; i++)
            memcpy(results + i * STRIDE, in + i * BLOCK, BLOCK * sizeof *in);
    }
}

/* The opening fence, then the request with the closing fence, and then the reply. */
static void scatter(void)
{
    for (int i = 0; i < 2; i++) {
        give(HEADER);
        take(HEADER);
    }
    for (int i = 0; i < PICKS; i++)
        out[i] = cells[picks[i]];
    give(PICKS * sizeof *out);
    take(PICKS * sizeof *in);
    for (int i = 0; i < PICKS; i++)
        results[places[i]] = in[i];
    __asm__ volatile("" : : "r"(results), "r"(cells) : "memory");
}

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static void measure(const char *name, void (*step)(void))
{
    double times[BATCHES];

    for (int batch = 0; batch < BATCHES; batch++) {
        const double start = MPI_Wtime();

        for (int i = 0; i < STEPS; i++)
            step();
        times[batch] = (MPI_Wtime() - start) / STEPS;
    }
    qsort(times, BATCHES, sizeof *times, by_value);
    if (rank == 0)
        printf("%s %.2f\n", name, times[BATCHES / 2] * 1e6);
}

int main(int argc, char **argv)
{
    int ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2) {
        fputs("sockets needs two ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    connect_ranks();
    for (int i = 0; i < PICKS; i++) {
        picks[i] = 20 * i + i * i % 19;
        places[i] = 3 * i + i * i % 101 % 3;
        cells[picks[i]] = i;
    }
    memset(grid, 1, sizeof grid);
    measure("get/flat-8", get_word);
    measure("put/flat-128k", put_large);
    measure("put/face-points", put_face_points);
    measure("put/face-rows", put_face_rows);
    measure("put/gather", put_gather);
    measure("idiom/pingpong-4k", pingpong);
    measure("idiom/pipeline", pipeline);
    measure("idiom/scatter", scatter);
    MPI_Finalize();
    return 0;
}
