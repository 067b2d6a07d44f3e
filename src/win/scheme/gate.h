/*
 * A lock made of a NIC's 64-bit additions, which needs nothing of its owner's CPU. It admits ranks
 * of one of two kinds at a time. Those that must wait go in turn, by rank, and watch a word of
 * their own, which whoever makes way for them adds to.
 */
#ifndef WF_WIN_SCHEME_GATE_H
#define WF_WIN_SCHEME_GATE_H

#include "win/state/window.h"

enum wf_gate_name {
    WF_GATE_LOCK,    /* a rank's lock */
    WF_GATE_UPDATES, /* held while its elements are combined elsewhere */
    WF_GATE_ALL,     /* the first rank's: many lock_alls, or many that hold exclusive locks */
    WF_GATES,
};

enum { WF_GATE_RANKS_MAX = UINT16_MAX };

/* A process has at most one of these for a gate at a time. */
struct wf_pass {
    weft_win *win;
    int rank;
    enum wf_gate_name gate;
    bool exclusive;
    struct wf_wait wait;
    int64_t since; /* when it first had to wait; 0 until then */
    int64_t pause; /* between two looks, which doubles while nobody needs them */
};

/* What each rank's annex must hold. */
int64_t wf_gates_size(int ranks);

/* With `may_give_up`, returns WF_AGAIN each time that it has looked up in vain. */
int wf_gate_enter(struct wf_pass *pass, bool may_give_up);
int wf_gate_leave(struct wf_pass *pass);

#endif
