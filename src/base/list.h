/* Circular lists threaded through their members. A link that is in no list points to itself. */
#ifndef WF_BASE_LIST_H
#define WF_BASE_LIST_H

#include "base/util.h"

#include <stdbool.h>

struct wf_list {
    struct wf_list *next, *previous;
};

#define WF_LIST_INIT(list)                                                                         \
    {                                                                                              \
        &(list), &(list)                                                                           \
    }

/* The body may remove `link`, but no other member. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `link` is a name that the macro declares */
#define WF_LIST_EACH(link, list)                                                                   \
    for (struct wf_list *link = (list)->next, *link##_next;                                        \
         link##_next = link->next, link != (list); link = link##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void wf_list_init(struct wf_list *list)
{
    list->next = list->previous = list;
}

static inline bool wf_list_empty(const struct wf_list *list)
{
    return list->next == list;
}

static inline void wf_list_append(struct wf_list *list, struct wf_list *link)
{
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

static inline void wf_list_remove(struct wf_list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    wf_list_init(link);
}

/* Moves all members to `to`, which need not be a list yet. */
static inline void wf_list_move(struct wf_list *to, struct wf_list *from)
{
    wf_list_append(from, to);
    wf_list_remove(from);
}

/* Removes the first member; null if there is none. */
static inline struct wf_list *wf_list_take(struct wf_list *list)
{
    struct wf_list *link = list->next;

    if (link == list)
        return NULL;
    list->next = link->next;
    link->next->previous = list;
    wf_list_init(link);
    return link;
}

#endif
