/* Messages, files and copies within a host. A peer's address and name are its mailbox's address. */
#include "mailbox.h"

#include "endpoint.h"
#include "shm/mailbox.h"

enum { SEND_NS = 60, COPY_CALL_NS = 1000, CELLS = 256, MOST_PER_POLL = 16, BUFFERS = 32 };

enum offer { NO_OFFER, RESERVED, OFFERED, TAKEN, DONE, FAILED };

struct message {
    struct wf_list link;
    struct mailbox *from;
    struct wf_buffer *buffer; /* The sender gets it back once the message has been read. */
    int64_t crossings;
    size_t length;
    char data[];
};

struct passing {
    struct wf_list link;
    struct wf_passed_file file;
};

struct mailbox {
    struct endpoint endpoint;
    uint64_t id;
    int file;
    struct bell requests;
    struct wf_list inbox, read, files;
    size_t queued, lent;
    int64_t borrowed;
    enum offer offer;
    struct wf_cma_copy *copy;
    const struct mailbox *copy_origin;
};

static struct mailbox *mailbox_of(const struct wf_endpoint *endpoint)
{
    return WF_CONTAINER(endpoint, struct mailbox, endpoint.base);
}

static struct mailbox *mailbox_at(uint64_t peer)
{
    struct mailbox *mailbox = (struct mailbox *)(uintptr_t)peer;

    if (mailbox->endpoint.rank->host != self->rank->host)
        job_fail("rank %d is on another host", mailbox->endpoint.rank->number);
    return mailbox;
}

static void close_mailbox(struct wf_endpoint *endpoint)
{
    mailbox_of(endpoint)->endpoint.is_closed = true;
}

static int new_buffer(struct wf_endpoint *endpoint, struct wf_buffer **buffer)
{
    *buffer = endpoint_new_buffer(&mailbox_of(endpoint)->endpoint);
    return WEFT_OK;
}

static int post(struct mailbox *own, struct mailbox *to, const void *data, size_t length,
                struct wf_buffer *buffer)
{
    struct message *message;

    endpoint_check_length(&own->endpoint, length);
    endpoint_call(&own->endpoint, SEND_NS + nic_copy_time(&setup.nic, length));
    if (to->queued == CELLS)
        watch_address(&to->queued);
    if (to->queued == CELLS || endpoint_refuses())
        return WF_AGAIN;
    message = own_resize(NULL, sizeof *message + length);
    *message = (struct message){.from = own,
                                .buffer = buffer,
                                .crossings = self->rank->counts[CROSSINGS],
                                .length = length};
    memcpy(message->data, data, length);
    wf_list_append(chance(setup.faults.delay) ? to->inbox.next : &to->inbox, &message->link);
    to->queued++;
    own->lent += buffer != NULL;
    self->rank->counts[MESSAGES_SENT]++;
    endpoint_signal(&to->endpoint);
    return WEFT_OK;
}

static int send_short(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                      size_t length, struct wf_completion *on_failure)
{
    (void)on_failure;
    return post(mailbox_of(endpoint), mailbox_at(peer), message, length, NULL);
}

static int send_buffer(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                       size_t length, struct wf_completion *on_failure)
{
    const bool is_lent = length > WF_SHORT_MAX;
    const int result =
        post(mailbox_of(endpoint), mailbox_at(peer), buffer->data, length, is_lent ? buffer : NULL);

    (void)on_failure;
    if (!result && !is_lent)
        endpoint->receiver->release(endpoint->receiver, buffer);
    return result;
}

static void reclaim(struct wf_endpoint *endpoint)
{
    struct mailbox *own = mailbox_of(endpoint);

    watch_address(&own->read);
    for (struct wf_list *link; (link = wf_list_take(&own->read));) {
        struct message *message = WF_CONTAINER(link, struct message, link);

        own->lent--;
        endpoint->receiver->release(endpoint->receiver, message->buffer);
        free(message);
    }
}

static void finish_message(struct message *message)
{
    if (message->buffer) {
        wf_list_append(&message->from->read, &message->link);
        stir_watchers(&message->from->read);
    } else {
        free(message);
    }
}

static enum wf_cma_result copy_with(uint64_t peer, const struct wf_cma_copy *copy, int64_t *moved)
{
    actor_spend(COPY_CALL_NS + nic_copy_time(&setup.nic, (size_t)copy->bytes));
    if (setup.faults.forbids_copies)
        return WF_CMA_FORBIDDEN;
    if (endpoint_is_gone(&mailbox_at(peer)->endpoint))
        return WF_CMA_GONE;
    *moved = (int64_t)(copy->read ? copy_lists(copy->local, copy->local_count, copy->remote,
                                               copy->remote_count)
                                  : copy_lists(copy->remote, copy->remote_count, copy->local,
                                               copy->local_count));
    return WF_CMA_MOVED;
}

static void copy_for_peer(void *context)
{
    struct mailbox *own = context;

    own->offer = copy_with((uintptr_t)own->copy_origin, own->copy, &(int64_t){0}) ? FAILED : DONE;
    rank_stir(own->copy_origin->endpoint.rank);
}

static int poll_mailbox(struct wf_endpoint *endpoint)
{
    struct mailbox *own = mailbox_of(endpoint);
    int64_t *crossings = &self->rank->counts[CROSSINGS];
    int events = 0;

    endpoint_begin_poll(&own->endpoint);
    if (own->offer == OFFERED) {
        own->offer = TAKEN;
        endpoint->receiver->run_unlocked(endpoint->receiver, copy_for_peer, own);
        events++;
    }
    for (struct wf_list *link; events < MOST_PER_POLL && (link = wf_list_take(&own->inbox));
         events++) {
        struct message *message = WF_CONTAINER(link, struct message, link);

        if (own->queued-- == CELLS)
            stir_watchers(&own->queued);
        actor_spend(SEND_NS + nic_copy_time(&setup.nic, message->length));
        *crossings = wf_max(*crossings, message->crossings);
        endpoint_receive(&own->endpoint, message->data, message->length);
        finish_message(message);
    }
    endpoint_end_poll(&own->endpoint);
    return events;
}

static size_t in_flight(const struct wf_endpoint *endpoint)
{
    return mailbox_of(endpoint)->lent;
}

static int prepare_sleep(struct wf_endpoint *endpoint, struct wf_sleep *sleep)
{
    struct mailbox *own = mailbox_of(endpoint);

    endpoint_arm(&own->endpoint, sleep);
    return own->queued ? WF_AGAIN : WEFT_OK;
}

static void end_sleep(struct wf_endpoint *endpoint)
{
    mailbox_of(endpoint)->endpoint.is_armed = false;
}

static bool is_alive(uint64_t peer)
{
    return !endpoint_is_gone(&mailbox_at(peer)->endpoint);
}

static bool has_ended(struct wf_endpoint *endpoint, uint64_t peer)
{
    if (is_alive(peer))
        return false;
    WF_LIST_EACH (link, &mailbox_at(peer)->inbox) {
        struct message *message = WF_CONTAINER(link, struct message, link);

        if (message->from == mailbox_of(endpoint)) {
            wf_list_remove(link);
            finish_message(message);
        }
    }
    return true;
}

static bool remove_peer(struct wf_endpoint *endpoint, uint64_t peer)
{
    if (!has_ended(endpoint, peer))
        return false;
    reclaim(endpoint);
    return true;
}

static bool borrow(struct wf_endpoint *endpoint, int64_t count, int64_t each)
{
    struct mailbox *own = mailbox_of(endpoint);
    struct host *host = own->endpoint.rank->host;
    const int64_t more = count - own->borrowed;

    if (more > 0 && host->borrowed + more > each * (setup.settings.shm ? host->lenders : 1))
        return false;
    host->borrowed += more;
    own->borrowed = count;
    return true;
}

static uint64_t own_name(const struct wf_endpoint *endpoint)
{
    return (uintptr_t)mailbox_of(endpoint);
}

static int pass(struct wf_endpoint *endpoint, uint64_t name, struct wf_passed_file passed)
{
    struct mailbox *to = mailbox_at(name);
    struct passing *passing;

    endpoint_call(&mailbox_of(endpoint)->endpoint, COPY_CALL_NS);
    if (!is_alive(name))
        return wf_fail(WEFT_ERR_PEER, "a rank of this host has ended");
    if (endpoint_refuses())
        return WF_AGAIN;
    passing = own_allocate(sizeof *passing);
    passed.sender = mailbox_of(endpoint)->id;
    passed.pid = 1;
    passing->file = passed;
    if (passed.file >= 0)
        file_hold(passed.file);
    wf_list_append(&to->files, &passing->link);
    rank_stir(to->endpoint.rank);
    return WEFT_OK;
}

static int collect(struct wf_endpoint *endpoint, uint64_t tag, struct wf_passed_file *passed)
{
    WF_LIST_EACH (link, &mailbox_of(endpoint)->files) {
        struct passing *passing = WF_CONTAINER(link, struct passing, link);

        if (passing->file.tag != tag)
            continue;
        *passed = passing->file;
        wf_list_remove(link);
        free(passing);
        return WEFT_OK;
    }
    return WF_AGAIN;
}

static int own_file(const struct wf_endpoint *endpoint)
{
    return mailbox_of(endpoint)->file;
}

static int attach(struct wf_endpoint *endpoint, const struct wf_passed_file *passed, uint64_t *peer)
{
    (void)endpoint;
    *peer = (uintptr_t)file_object(passed->file);
    return WEFT_OK;
}

static bool is_asleep(struct wf_endpoint *endpoint, uint64_t peer)
{
    (void)endpoint;
    return mailbox_at(peer)->endpoint.is_armed;
}

static void wake(struct wf_endpoint *endpoint, uint64_t peer)
{
    (void)endpoint;
    endpoint_signal(&mailbox_at(peer)->endpoint);
}

static bool can_copy(uint64_t peer)
{
    (void)peer;
    return setup.settings.cma;
}

static struct wf_cma_copy *reserve_copy(struct wf_endpoint *endpoint, uint64_t peer)
{
    struct mailbox *other = mailbox_at(peer);

    if (other->offer != NO_OFFER)
        return NULL;
    other->offer = RESERVED;
    other->copy_origin = mailbox_of(endpoint);
    if (!other->copy)
        other->copy = own_allocate(sizeof *other->copy);
    return other->copy;
}

static void offer_copy(uint64_t peer, uint64_t own_id)
{
    (void)own_id;
    mailbox_at(peer)->offer = OFFERED;
    rank_stir(mailbox_at(peer)->endpoint.rank);
}

static bool collect_copy(uint64_t peer, bool *done)
{
    struct mailbox *other = mailbox_at(peer);

    *done = other->offer == DONE;
    if (other->offer == TAKEN)
        return false;
    other->offer = NO_OFFER;
    return true;
}

static void abandon_copy(uint64_t peer)
{
    memset(mailbox_at(peer)->copy, 0, sizeof(struct wf_cma_copy));
}

static int requests(const struct wf_endpoint *endpoint)
{
    return mailbox_of(endpoint)->requests.descriptor;
}

static void answer_requests(struct wf_endpoint *endpoint, void (*write)(void *context, FILE *file),
                            void *context)
{
    struct bell *bell = &mailbox_of(endpoint)->requests;
    char *text;
    size_t length;
    FILE *file;

    if (!bell->is_ready || !(file = open_memstream(&text, &length)))
        return;
    /* The answer is printed whole, since other ranks may run while it is written. */
    bell->is_ready = false;
    write(context, file);
    fclose(file);
    fputs(text, stdout);
    free(text);
}

struct wf_costs mailbox_costs(void)
{
    struct wf_costs costs = wf_mailbox_costs();

    costs.chunk = wf_min(costs.chunk, setup.nic.traits.chunk_max);
    return costs;
}

int mailbox_open(uint64_t id, struct wf_receiver *receiver, struct wf_endpoint **endpoint)
{
    static const struct wf_transport transport = {.close = close_mailbox,
                                                  .new_buffer = new_buffer,
                                                  .send = send_buffer,
                                                  .send_short = send_short,
                                                  .reclaim = reclaim,
                                                  .poll = poll_mailbox,
                                                  .in_flight = in_flight,
                                                  .prepare_sleep = prepare_sleep,
                                                  .end_sleep = end_sleep,
                                                  .has_ended = has_ended,
                                                  .remove = remove_peer};
    static const struct wf_local_ops local = {.name = own_name,
                                              .name_exists = is_alive,
                                              .pass = pass,
                                              .collect = collect,
                                              .own_file = own_file,
                                              .attach = attach,
                                              .is_alive = is_alive,
                                              .is_asleep = is_asleep,
                                              .wake = wake,
                                              .borrow = borrow,
                                              .can_copy = can_copy,
                                              .copy = copy_with,
                                              .reserve_copy = reserve_copy,
                                              .offer_copy = offer_copy,
                                              .collect_copy = collect_copy,
                                              .abandon_copy = abandon_copy,
                                              .requests = requests,
                                              .answer_requests = answer_requests};
    struct mailbox *own = own_allocate(sizeof *own);
    const struct wf_costs costs = mailbox_costs();

    own->endpoint.base = (struct wf_endpoint){
        .ops = &transport,
        .local = &local,
        .traits = {.provider = "mailbox",
                   .chunk_max = costs.chunk,
                   .buffers = (size_t)wf_min(BUFFERS, (int64_t)setup.nic.traits.buffers),
                   .cheap_poll = true,
                   .costs = costs}};
    endpoint_open(&own->endpoint, receiver);
    own->id = id;
    own->file = file_new(own);
    bell_open(&own->requests);
    wf_list_init(&own->inbox);
    wf_list_init(&own->read);
    wf_list_init(&own->files);
    self->rank->host->lenders += !self->rank->workers;
    self->rank->state_requests[self->rank->workers++] = &own->requests;
    *endpoint = &own->endpoint.base;
    return WEFT_OK;
}
