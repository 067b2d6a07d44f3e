#include "common/world.h"
#include "twin.h"

#include <stdlib.h>
#include <string.h>

static MPI_Info info_of(const char *const *hints)
{
    MPI_Info info;

    MPI_Info_create(&info);
    for (; hints && *hints; hints += 2)
        MPI_Info_set(info, hints[0], hints[1]);
    return info;
}

#define MAKE_WINDOW(call)                                                                          \
    MPI_Info info = info_of(hints);                                                                \
    MPI_Win mpi;                                                                                   \
    int code = call;                                                                               \
                                                                                                   \
    MPI_Info_free(&info);                                                                          \
    return code == MPI_SUCCESS ? wrap(mpi, win) : checked(code)

static int wrap(MPI_Win mpi, weft_win **win)
{
    *win = allocate(1, sizeof **win);
    (*win)->mpi = mpi;
    return checked(MPI_Win_set_errhandler(mpi, MPI_ERRORS_RETURN));
}

int weft_win_create(weft_team *team, void *base, int64_t size, int64_t disp_unit,
                    const char *const *hints, weft_win **win)
{
    MAKE_WINDOW(MPI_Win_create(base, size, (int)disp_unit, info, team->comm, &mpi));
}

int weft_win_allocate(weft_team *team, int64_t size, int64_t disp_unit, const char *const *hints,
                      void **base, weft_win **win)
{
    MAKE_WINDOW(MPI_Win_allocate(size, (int)disp_unit, info, team->comm, base, &mpi));
}

int weft_win_allocate_shared(weft_team *team, int64_t size, int64_t disp_unit,
                             const char *const *hints, void **base, weft_win **win)
{
    MAKE_WINDOW(MPI_Win_allocate_shared(size, (int)disp_unit, info, team->comm, base, &mpi));
}

int weft_win_create_dynamic(weft_team *team, const char *const *hints, weft_win **win)
{
    MAKE_WINDOW(MPI_Win_create_dynamic(info, team->comm, &mpi));
}

static void forget_group(struct kept_group *kept)
{
    if (kept->ranks)
        MPI_Group_free(&kept->group);
    free(kept->ranks);
}

int weft_win_free(weft_win *win)
{
    int code = MPI_Win_free(&win->mpi);

    for (int i = 0; i < 2 * KEPT_GROUPS; i++)
        forget_group(&win->groups[i / KEPT_GROUPS][i % KEPT_GROUPS]);
    free(win);
    return checked(code);
}

int weft_win_attach(weft_win *win, void *base, int64_t size)
{
    return checked(MPI_Win_attach(win->mpi, base, size));
}

int weft_win_detach(weft_win *win, const void *base)
{
    return checked(MPI_Win_detach(win->mpi, base));
}

int weft_win_shared_query(weft_win *win, int rank, int64_t *size, int64_t *disp_unit, void **base)
{
    MPI_Aint bytes = 0;
    int unit = 1, code = MPI_Win_shared_query(win->mpi, rank, &bytes, &unit, base);

    *size = bytes;
    *disp_unit = unit;
    return checked(code);
}

int weft_win_set_hint(weft_win *win, const char *key, const char *value)
{
    MPI_Info info = info_of((const char *[]){key, value, NULL});
    int code = MPI_Win_set_info(win->mpi, info);

    MPI_Info_free(&info);
    return checked(code);
}

const char *weft_win_hint(weft_win *win, int index, const char **value)
{
    MPI_Info info;
    int count = 0, found;

    must(checked(MPI_Win_get_info(win->mpi, &info)));
    MPI_Info_get_nkeys(info, &count);
    if (index < count) {
        MPI_Info_get_nthkey(info, index, win->key);
        MPI_Info_get(info, win->key, sizeof win->value - 1, win->value, &found);
    }
    MPI_Info_free(&info);
    *value = win->value;
    return index < count ? win->key : NULL;
}

static MPI_Group group_of(weft_win *win, struct kept_group *kept, const int *ranks, int count)
{
    size_t bytes = (size_t)count * sizeof *ranks;
    MPI_Group all;

    for (int i = 0; i < KEPT_GROUPS; i++)
        if (kept[i].ranks && kept[i].count == count && memcmp(kept[i].ranks, ranks, bytes) == 0)
            return kept[i].group;
    forget_group(&kept[1]);
    kept[1] = kept[0];
    kept->ranks = memcpy(allocate(1, bytes), ranks, bytes);
    kept->count = count;
    MPI_Win_get_group(win->mpi, &all);
    MPI_Group_incl(all, count, ranks, &kept->group);
    MPI_Group_free(&all);
    return kept->group;
}

static int modes_of(int asserts)
{
    return (asserts & WEFT_MODE_NOCHECK ? MPI_MODE_NOCHECK : 0) |
           (asserts & WEFT_MODE_NOPRECEDE ? MPI_MODE_NOPRECEDE : 0) |
           (asserts & WEFT_MODE_NOPUT ? MPI_MODE_NOPUT : 0) |
           (asserts & WEFT_MODE_NOSTORE ? MPI_MODE_NOSTORE : 0) |
           (asserts & WEFT_MODE_NOSUCCEED ? MPI_MODE_NOSUCCEED : 0);
}

int weft_win_fence(weft_win *win, int asserts)
{
    return checked(MPI_Win_fence(modes_of(asserts), win->mpi));
}

int weft_win_post(weft_win *win, const int *ranks, int count, int asserts)
{
    return checked(
        MPI_Win_post(group_of(win, win->groups[0], ranks, count), modes_of(asserts), win->mpi));
}

int weft_win_start(weft_win *win, const int *ranks, int count, int asserts)
{
    return checked(
        MPI_Win_start(group_of(win, win->groups[1], ranks, count), modes_of(asserts), win->mpi));
}

int weft_win_lock(weft_win *win, enum weft_lock kind, int rank, int asserts)
{
    return checked(MPI_Win_lock(kind == WEFT_LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE,
                                rank, modes_of(asserts), win->mpi));
}

int weft_win_lock_all(weft_win *win, int asserts)
{
    return checked(MPI_Win_lock_all(modes_of(asserts), win->mpi));
}

#define ON_WINDOW(name)                                                                            \
    int weft_win_##name(weft_win *win)                                                             \
    {                                                                                              \
        return checked(MPI_Win_##name(win->mpi));                                                  \
    }
#define ON_RANK(name)                                                                              \
    int weft_win_##name(weft_win *win, int rank)                                                   \
    {                                                                                              \
        return checked(MPI_Win_##name(rank, win->mpi));                                            \
    }

ON_WINDOW(complete)
ON_WINDOW(wait)
ON_WINDOW(unlock_all)
ON_WINDOW(flush_all)
ON_WINDOW(flush_local_all)
ON_WINDOW(sync)
ON_RANK(unlock)
ON_RANK(flush)
ON_RANK(flush_local)
