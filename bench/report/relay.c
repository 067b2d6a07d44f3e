/* A child's side of the relay. An allgather is a size and the data, answered by all ranks' data. */
#include "report/crew.h"

#include "common/progress.h"
#include "common/world.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static struct relay_place place;

bool relay_send(int socket, const void *data, size_t bytes)
{
    return send(socket, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

bool relay_receive(int socket, void *data, size_t bytes)
{
    return recv(socket, data, bytes, MSG_WAITALL) == (ssize_t)bytes;
}

static int allgather(const void *mine, void *all, size_t bytes, void *context)
{
    struct pollfd answer = {.fd = RELAY_SOCKET, .events = POLLIN};

    (void)context;
    if (!relay_send(RELAY_SOCKET, &bytes, sizeof bytes) || !relay_send(RELAY_SOCKET, mine, bytes))
        return -1;
    while (poll(&answer, 1, 1) <= 0)
        weft_progress();
    return relay_receive(RELAY_SOCKET, all, bytes * (size_t)place.size) ? 0 : -1;
}

/* The relay is slow, so the ranks use it only to form a team that has Weft's own collectives. */
int relay_team(weft_team **team)
{
    struct weft_team_ops ops = {.struct_size = sizeof ops, .allgather = allgather};
    weft_team *relayed;
    int result;

    if (recv(RELAY_SOCKET, &place, sizeof place, MSG_DONTWAIT) != sizeof place)
        die("--relay is only for the steps that weft-bench report starts");
    progress_keep_notes(RELAY_NOTES);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* What a step printed must survive its being killed. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    ops.rank = place.rank;
    ops.size = place.size;
    if ((result = weft_team_create(&ops, &relayed)) < 0)
        return result;
    result = weft_team_split(relayed, 0, place.rank, team);
    weft_team_free(relayed);
    return result;
}
