#include "target.h"

#include "base/random.h"
#include "process/process.h"
#include "win/create/meeting.h"
#include "win/state/pending.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define NEED(condition) ((condition) ? (void)0 : give_up(#condition))

static struct target target;
static uint64_t peer_id;
static struct wf_context *context;

static _Noreturn void give_up(const char *condition)
{
    fprintf(stderr, "cannot set up the target: %s: %s\n", condition, weft_last_error());
    abort();
}

/* The peer's side of a transport: it takes every message, and notes what they say. */
static int take_header(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                       size_t length, struct wf_completion *on_failure)
{
    (void)endpoint, (void)peer, (void)on_failure;
    NEED(length >= sizeof target.answer);
    memcpy(&target.answer, message, sizeof target.answer);
    target.answers++;
    for (size_t done = sizeof target.answer; done < length;
         done += wf_record_size((const char *)message + done))
        target.detached += ((const char *)message)[done] == WF_RECORD_DETACHED;
    return WEFT_OK;
}

static int take_buffer(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                       size_t length, struct wf_completion *on_failure)
{
    take_header(endpoint, peer, buffer->data, length, on_failure);
    endpoint->receiver->release(endpoint->receiver, buffer);
    return WEFT_OK;
}

enum { CHUNK = 32 << 10, BUFFERS = 2 };

static int new_buffer(struct wf_endpoint *endpoint, struct wf_buffer **buffer)
{
    static alignas(8) char data[BUFFERS][CHUNK + WF_MESSAGE_OVERHEAD];
    static struct wf_buffer buffers[BUFFERS];
    static size_t count;

    (void)endpoint;
    *buffer = &buffers[count % BUFFERS];
    (*buffer)->data = data[count++ % BUFFERS];
    return WEFT_OK;
}

static int poll_nothing(struct wf_endpoint *endpoint)
{
    (void)endpoint;
    return 0;
}

static void close_nothing(struct wf_endpoint *endpoint)
{
    (void)endpoint;
}

static char *at(int64_t address)
{
    return wf_at(NULL, address);
}

static void map_arena(void)
{
    static const int64_t parts[] = {WINDOW, REGION, SECOND_REGION, RESULT_END - PART};

    NEED(mmap(at(ARENA), RESULT_END + PART - ARENA, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == at(ARENA));
    for (size_t i = 0; i < WF_COUNT(parts); i++)
        NEED(!mprotect(at(parts[i]), PART, PROT_READ | PROT_WRITE));
    NEED(!wf_random(&peer_id));
}

/* The peer is a host of its own. */
static struct wf_group *open_group(void)
{
    struct wf_group *group = wf_group_new(context, 0, 2, &(struct wf_mate){0}, 1);

    NEED(group && !wf_group_map_table(group, -1));
    for (int rank = 0; rank < 2; rank++)
        group->members[rank] = (struct wf_member){.id = rank ? peer_id : context->worker.id,
                                                  .world_rank = rank,
                                                  .leader = rank,
                                                  .mates = 1};
    /* There is no fabric, so the group must not ask for an address on it. */
    target.peer->contact->chunk_max[WF_FABRIC_PORT] = CHUNK;
    NEED(wf_group_index(group) && !wf_group_open(group));
    target.peer->contact->chunk_max[WF_FABRIC_PORT] = 0;
    return group;
}

static weft_win *open_window(enum wf_flavor flavor, uint64_t id)
{
    static struct wf_meeting meeting;
    weft_win *win = wf_window_new(context, flavor, 0, 2);

    NEED(win);
    meeting.context = context;
    meeting.group = win->group = open_group();
    meeting.all_far = true;
    NEED(!wf_place(&meeting, win, WEFT_OK) && !wf_choose_schemes(win) &&
         !wf_window_register(win, id));
    return win;
}

static struct wf_peer *connect_peer(void)
{
    static const struct wf_transport transport = {.close = close_nothing,
                                                  .new_buffer = new_buffer,
                                                  .send = take_buffer,
                                                  .send_short = take_header,
                                                  .poll = poll_nothing};
    static struct wf_endpoint endpoint = {
        .ops = &transport, .traits = {.chunk_max = CHUNK, .buffers = 8, .costs.chunk = CHUNK}};
    struct wf_worker *worker = &context->worker;
    struct wf_contact *contact;

    endpoint.receiver = &worker->ports[WF_HOST_PORT].receiver;
    NEED(!wf_port_open(&worker->ports[WF_HOST_PORT], &endpoint));
    NEED(!wf_contact_add(worker, worker->id, &contact) &&
         !wf_contact_add(worker, peer_id, &contact));
    contact->world_rank = 1;
    wf_contact_route(contact, &worker->ports[WF_HOST_PORT], 0, CHUNK, true);
    return wf_peer_at(worker, contact->index);
}

struct target *target_open(void)
{
    struct wf_pending *get;
    weft_win *win;

    if (!peer_id)
        map_arena();
    NEED(!weft_init(NULL));
    context = wf_process.contexts[0];
    target = (struct target){.peer = connect_peer(),
                             .header = {.sender = peer_id,
                                        .receiver = (uint32_t)context->worker.id,
                                        .sequence = 1,
                                        .flags = WF_HEADER_ASK,
                                        .credits = WF_FIRST_CREDITS}};

    target.created = win = open_window(WF_FLAVOR_CREATE, CREATED_ID);
    win->base = at(WINDOW);
    win->size = PART;
    win = open_window(WF_FLAVOR_DYNAMIC, DYNAMIC_ID);
    NEED(!weft_win_attach(win, at(REGION), PART) && !weft_win_attach(win, at(SECOND_REGION), PART));

    NEED(!wf_pending_begin(win, target.peer, false, &get) && get->serial == GET_COOKIE);
    wf_pending_set_result(get, &(struct wf_view){at(RESULT_END - GET_BYTES), GET_BYTES, WEFT_BYTE},
                          GET_BYTES);
    wf_pending_expect_reply(get);
    wf_pending_release(get);
    return &target;
}

void target_close(void)
{
    wf_enter(&context->worker, (struct wf_call){0});
    wf_peer_fail(target.peer, WEFT_ERR_PEER, "the test is over");
    wf_leave(&context->worker);
    NEED(!weft_finalize());
}

void target_receive(const void *message, size_t length)
{
    void *copy = malloc(length ? length : 1);

    NEED(copy);
    memcpy(copy, message, length);
    wf_enter(&context->worker, (struct wf_call){0});
    wf_link_receive(&context->worker, copy, length);
    free(copy);
    while (wf_worker_poll(&context->worker, false))
        continue;
    wf_leave(&context->worker);
}
