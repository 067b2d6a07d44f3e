/* Reads MPICH's datatypes through MPI. An attribute's delete callback tells of a type's death. */
#include "import.h"
#include "parts.h"

struct wf_table wf_committed_types;
static struct wf_table contents;
static _Atomic int keyval = MPI_KEYVAL_INVALID;

/* MPICH calls this when the last reference goes, before it can give the handle out again. */
static int forget(MPI_Datatype handle, int key, void *content, void *state)
{
    (void)key, (void)state;
    atomic_store_explicit(wf_table_slot(&wf_committed_types, handle), NULL, memory_order_release);
    atomic_store_explicit(wf_table_slot(&contents, handle), NULL, memory_order_release);
    wf_content_release(content);
    return MPI_SUCCESS;
}

static int watch(MPI_Datatype handle, struct wf_content *content)
{
    int key = keyval;

    if (key == MPI_KEYVAL_INVALID) { /* threads that race here each get one, and any will do */
        if (WF_PMPI(Type_create_keyval)(MPI_TYPE_NULL_COPY_FN, forget, &key, NULL))
            return MPI_ERR_NO_MEM;
        keyval = key;
    }
    return WF_PMPI(Type_set_attr)(handle, key, content);
}

void wf_mpich_forget_types(void)
{
    keyval = MPI_KEYVAL_INVALID;
    wf_content_purge();
}

int wf_host_remember(MPI_Datatype handle, struct wf_content *content)
{
    wf_slot *slot = wf_table_slot(&contents, handle);
    void *none = NULL;

    if (!slot || !wf_table_slot(&wf_committed_types, handle)) {
        wf_content_release(content);
        return wf_mpi_fail(MPI_ERR_NO_MEM, "out of memory for a datatype");
    }
    if (!atomic_compare_exchange_strong(slot, &none, content)) {
        wf_content_release(content); /* another thread was first, with the same content */
        return MPI_SUCCESS;
    }

    struct wf_description description = {.combiner = (int)content->words[0]};
    if (description.combiner ==
        MPI_COMBINER_NAMED) /* or an f90 type, which a session's end frees */
        wf_host_envelope(handle, &description);
    if (description.combiner == MPI_COMBINER_NAMED || watch(handle, content) == MPI_SUCCESS)
        return MPI_SUCCESS;
    forget(handle, keyval, content, NULL);
    return wf_mpi_fail(MPI_ERR_NO_MEM, "MPICH could not set an attribute on a datatype");
}

struct wf_content *wf_host_recall(MPI_Datatype handle)
{
    return wf_table_get(&contents, handle);
}

void wf_host_admit(MPI_Datatype handle, struct wf_content *content)
{
    atomic_store_explicit(wf_table_slot(&wf_committed_types, handle), content->type,
                          memory_order_release);
}

/* No call asks whether a type is committed, but a put to nobody checks it, and raises on `win`. */
int wf_host_check_type(struct wf_mpi_win *win, MPI_Datatype handle)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int error = WF_PMPI(Rput)(win, 1, handle, MPI_PROC_NULL, 0, 1, handle, win->handle, &request);

    if (request == MPI_REQUEST_NULL)
        return error ? error : MPI_ERR_TYPE;
    return WF_PMPI(Wait)(&request, MPI_STATUS_IGNORE);
}

/* The _c forms, because the plain ones refuse a type that was built with large counts. */
void wf_host_envelope(MPI_Datatype handle, struct wf_description *description)
{
    MPI_Count integers, addresses, large, parts;

    WF_PMPI(Type_get_envelope_c)
    (handle, &integers, &addresses, &large, &parts, &description->combiner);
    description->integer_count = (size_t)integers;
    description->address_count = (size_t)addresses;
    description->large_count = (size_t)large;
    description->part_count = (size_t)parts;
}

void wf_host_contents(MPI_Datatype handle, struct wf_description *d)
{
    WF_PMPI(Type_get_contents_c)
    (handle, (MPI_Count)d->integer_count, (MPI_Count)d->address_count, (MPI_Count)d->large_count,
     (MPI_Count)d->part_count, d->integers, d->addresses, d->large, d->parts);
}

/* MPICH gave the part's own handle, with one more reference unless it is predefined. */
void wf_host_release_part(MPI_Datatype part)
{
    struct wf_content *content = wf_host_recall(part);
    struct wf_description description;

    if (content)
        description.combiner = (int)content->words[0];
    else
        wf_host_envelope(part, &description);
    if (description.combiner != MPI_COMBINER_NAMED && !wf_is_f90(description.combiner))
        WF_PMPI(Type_free)(&part);
}

void wf_host_bounds(MPI_Datatype handle, struct wf_recipe *recipe)
{
    MPI_Count size, lower_bound, extent;

    WF_PMPI(Type_size_c)(handle, &size);
    WF_PMPI(Type_get_extent_c)(handle, &lower_bound, &extent);
    recipe->size = size;
    recipe->lower_bound = lower_bound;
    recipe->extent = extent;
}
