#include "target.h"

#include "base/random.h"
#include "win/create/meeting.h"
#include "win/link/pending.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define NEED(condition) ((condition) ? (void)0 : give_up(#condition))

static struct target target;
static uint64_t peer_id;
static struct wf_mailbox *mailbox;

static _Noreturn void give_up(const char *condition)
{
    fprintf(stderr, "cannot set up the target: %s: %s\n", condition, weft_last_error());
    abort();
}

static void take_answer(const void *message, size_t length)
{
    NEED(length >= sizeof target.answer);
    memcpy(&target.answer, message, sizeof target.answer);
    target.answers++;
}

static char *at(int64_t address)
{
    return wf_at(NULL, address);
}

/* This process's mailbox and sockets pass for the peer's, so it lives and its answers come here. */
static void start(void)
{
    static const int64_t parts[] = {WINDOW, REGION, SECOND_REGION, RESULT_END - PART};

    NEED(mmap(at(ARENA), RESULT_END + PART - ARENA, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == at(ARENA));
    for (size_t i = 0; i < WF_COUNT(parts); i++)
        NEED(!mprotect(at(parts[i]), PART, PROT_READ | PROT_WRITE));
    NEED(!wf_random(&wf_engine.id) && !wf_random(&peer_id));
    NEED(!wf_sockets_open(peer_id) && !wf_mailbox_open(peer_id, take_answer));
    NEED(!wf_mailbox_attach(&(struct wf_parcel){.sender = peer_id, .file = wf_mailbox_file()},
                            &mailbox));
}

static weft_win *open_window(enum wf_flavor flavor, uint64_t id)
{
    weft_win *win = wf_window_new(flavor, 0, 2);

    NEED(win);
    wf_state_change(&win->targets[1], target.peer->contact->index << WF_STATE_BITS, 0);
    NEED(!wf_place_alone(win) && !wf_window_register(win, id));
    return win;
}

struct target *target_open(void)
{
    struct wf_contact *contact;
    struct wf_pending *get;
    weft_win *win;

    if (!mailbox)
        start();
    NEED(!wf_contact_add(wf_engine.id, &contact) && !wf_contact_add(peer_id, &contact));
    contact->world_rank = 1;
    contact->mailbox = mailbox;
    contact->by_mailbox = true;
    target = (struct target){.peer = wf_peer_at(contact->index),
                             .header = {.sender = peer_id,
                                        .receiver = (uint32_t)wf_engine.id,
                                        .sequence = 1,
                                        .flags = WF_HEADER_ASK,
                                        .credits = WF_FIRST_CREDITS}};

    win = open_window(WF_FLAVOR_CREATE, CREATED_ID);
    win->base = at(WINDOW);
    win->size = PART;
    win = open_window(WF_FLAVOR_DYNAMIC, DYNAMIC_ID);
    NEED(!weft_win_attach(win, at(REGION), PART) && !weft_win_attach(win, at(SECOND_REGION), PART));

    NEED(!wf_pending_begin(target.peer, false, &get) && get->serial == GET_COOKIE);
    wf_pending_set_result(get, &(struct wf_view){at(RESULT_END - GET_BYTES), GET_BYTES, WEFT_BYTE},
                          GET_BYTES);
    wf_pending_expect_reply(get);
    wf_pending_release(get);
    return &target;
}

void target_close(void)
{
    wf_peers_drop();
    wf_windows_close();
    wf_peers_close();
}

void target_receive(const void *message, size_t length)
{
    void *copy = malloc(length ? length : 1);

    NEED(copy);
    memcpy(copy, message, length);
    wf_link_receive(copy, length);
    free(copy);
    while (wf_helper_poll())
        continue;
}
