/* Open MPI keeps a window's info itself, and tells those who subscribe to a key of changes. */
#include "creation.h"
#include "osc.h"
#include "window.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#if OMPI_MAJOR_VERSION >= 5
typedef const char text;
#define TEXT_OF(field) ((field)->string)
#define LONGEST_KEY OPAL_MAX_INFO_KEY
#define SECOND_KEY(key) NULL
#else
typedef char text;
#define TEXT_OF(field) (field)
/* Open MPI 4 keeps a second entry under a longer name, and complains if that does not fit. */
#define LONGEST_KEY (OPAL_MAX_INFO_KEY - sizeof OPAL_INFO_SAVE_PREFIX)
#define SECOND_KEY(key)                                                                            \
    (strstr(key, OPAL_INFO_SAVE_PREFIX) == (key) ? (key) + strlen(OPAL_INFO_SAVE_PREFIX) : NULL)
#endif

const char **wf_osc_hints(opal_info_t *info)
{
    const char **hints = calloc(2 * opal_list_get_size(&info->super) + 1, sizeof *hints);
    const char **next = hints;
    opal_info_entry_t *entry;

    if (!hints)
        return NULL;
    OPAL_LIST_FOREACH(entry, &info->super, opal_info_entry_t)
    {
        const char *key = TEXT_OF(entry->ie_key);

        /* libweft-hints.so moves a value that Open MPI would refuse to this key. */
        *next++ = strcmp(key, "weft_accumulate_ops") == 0 ? "accumulate_ops" : key;
        *next++ = TEXT_OF(entry->ie_value);
    }
    return hints;
}

/* Subscribing calls change() for each value, and looking them all up would dominate a creation. */
static _Thread_local bool subscribing;

static text *change(opal_infosubscriber_t *object, text *key, text *wanted)
{
    if (subscribing)
        return wanted;

    struct wf_mpi_win *win = wf_osc_win((ompi_win_t *)object);
    const char *value = wf_mpi_hint(win, key);

    if (value && strcmp(value, wanted) != 0)
        wf_mpi_set_hint(win, key, wanted);
    return (text *)wf_mpi_hint(win, key);
}

/*
 * Subscribing to the hints takes longer than all the rest of a creation. So a window that is freed
 * leaves its subscriptions and its info here, and the next with the same hints takes those.
 */
static pthread_mutex_t spare_mutex = PTHREAD_MUTEX_INITIALIZER;
static opal_infosubscriber_t *spare;
static bool spare_is_full;

static void swap_with_spare(opal_infosubscriber_t *subscriber)
{
    const opal_hash_table_t table = spare->s_subscriber_table;
    opal_info_t *info = spare->s_info;

    spare->s_subscriber_table = subscriber->s_subscriber_table;
    spare->s_info = subscriber->s_info;
    subscriber->s_subscriber_table = table;
    subscriber->s_info = info;
    spare_is_full = !spare_is_full;
}

static void drop_spare(void)
{
    if (!spare)
        return;
    OBJ_RELEASE(spare->s_info);
    spare->s_info = NULL;
    OBJ_RELEASE(spare);
    spare = NULL;
    spare_is_full = false;
}

void wf_osc_keep_subscriptions(ompi_win_t *handle)
{
    pthread_mutex_lock(&spare_mutex);
    if (!spare && (spare = OBJ_NEW(opal_infosubscriber_t)))
        spare->s_info = OBJ_NEW(opal_info_t);
    if (spare && !spare_is_full)
        swap_with_spare(&handle->super);
    pthread_mutex_unlock(&spare_mutex);
}

void wf_osc_drop_subscriptions(void)
{
    pthread_mutex_lock(&spare_mutex);
    drop_spare();
    pthread_mutex_unlock(&spare_mutex);
}

/* This tells whether an info has just a window's hints, in their order and with their values. */
static bool has_hints_of(opal_info_t *info, weft_win *win)
{
    opal_info_entry_t *entry;
    const char *key = "", *value = "";
    int index = 0;

    OPAL_LIST_FOREACH(entry, &info->super, opal_info_entry_t)
    {
        const char *found = SECOND_KEY(TEXT_OF(entry->ie_key));

        if (!found) {
            found = TEXT_OF(entry->ie_key);
            key = weft_win_hint(win, index++, &value);
        }
        if (!key || strcmp(key, found) != 0 || strcmp(value, TEXT_OF(entry->ie_value)) != 0)
            return false;
    }
    return !weft_win_hint(win, index, &value);
}

static bool take_spare(opal_infosubscriber_t *subscriber, weft_win *win)
{
    pthread_mutex_lock(&spare_mutex);
    const bool fits = spare_is_full && has_hints_of(spare->s_info, win);
    if (fits)
        swap_with_spare(subscriber);
    else if (spare_is_full)
        drop_spare();
    pthread_mutex_unlock(&spare_mutex);
    return fits;
}

void wf_osc_subscribe(struct wf_mpi_win *win)
{
    opal_infosubscriber_t *subscriber = &win->handle->super;
    const char *key, *value;

    if (take_spare(subscriber, win->weft))
        return;
    /* The window's info starts as a copy of the program's, but should hold the hints in force. */
    OBJ_RELEASE(subscriber->s_info);
    subscriber->s_info = OBJ_NEW(opal_info_t);
    subscribing = true;
    for (int i = 0; (key = weft_win_hint(win->weft, i, &value)); i++) {
        if (strlen(key) <= LONGEST_KEY)
            opal_infosubscribe_subscribe(subscriber, (text *)key, (text *)value, change);
        else
            opal_info_set(subscriber->s_info, key, value);
    }
    subscribing = false;
}
