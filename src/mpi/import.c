#include "import.h"

#include "basic.h"

#include <stdlib.h>

/* The limit is on levels that are new to Weft, and keeps the recursion within 1 MiB of stack. */
enum { MAX_DEPTH = 1024, SMALL_WORDS = 48 };

static int import(MPI_Datatype handle, int depth, struct wf_held *held,
                  struct wf_content **content);

/* In a constructor's _c form, this many integer arguments come before the large counts. */
static size_t leading_integers(const struct wf_description *description)
{
    if (description->large_count == 0 || description->integer_count == 0)
        return 0;
    return description->combiner == MPI_COMBINER_DARRAY ? 3 : 1;
}

static int64_t *write_numbers(const struct wf_description *description, int64_t *word)
{
    size_t leading = leading_integers(description);

    *word++ = description->combiner;
    for (size_t i = 0; i < leading; i++)
        *word++ = description->integers[i];
    for (size_t i = 0; i < description->large_count; i++)
        *word++ = description->large[i];
    for (size_t i = leading; i < description->integer_count; i++)
        *word++ = description->integers[i];
    for (size_t i = 0; i < description->address_count; i++)
        *word++ = description->addresses[i];
    return word;
}

static int write_parts(const struct wf_description *description, int depth, struct wf_held *held,
                       int64_t *words)
{
    int error = MPI_SUCCESS;

    for (size_t i = 0; i < description->part_count; i++) {
        struct wf_content *part = wf_mpi_recall(description->parts[i]);

        if (!part && !error)
            error = import(description->parts[i], depth + 1, held, &part);
        words[i] = (intptr_t)part;
    }
    return error;
}

static int get_predefined(int basic, struct wf_recipe recipe, struct wf_content **content)
{
    int64_t words[] = {MPI_COMBINER_NAMED, basic, recipe.size};

    recipe.words = words;
    recipe.length = WF_COUNT(words);
    return wf_content_get(&recipe, content);
}

/* `room` has a word for each argument, for the host to fill, and then the recipe's words. */
static int get_derived(MPI_Datatype handle, struct wf_description *description, int64_t *room,
                       int depth, struct wf_held *held, struct wf_recipe *recipe,
                       struct wf_content **content)
{
    description->integers = (int *)room;
    description->addresses = (MPI_Aint *)(room += description->integer_count);
    description->large = (MPI_Count *)(room += description->address_count);
    description->parts = (MPI_Datatype *)(room += description->large_count);
    recipe->words = room + description->part_count;
    wf_host_contents(handle, description);
    if (wf_is_f90(description->combiner))
        return get_predefined(
            wf_basic_f90(description->combiner, description->integers, recipe->size), *recipe,
            content);

    int64_t *parts = write_numbers(description, recipe->words);
    recipe->parts = description->part_count;
    recipe->length = (size_t)(parts - recipe->words) + recipe->parts;
    int error = write_parts(description, depth, held, parts);
    if (!error)
        error = wf_content_get(recipe, content);
    /* The parts may be copies, whose contents die with them, so they are released last. */
    for (size_t i = 0; i < description->part_count; i++)
        wf_host_release_part(description->parts[i]);
    return error;
}

static int get(MPI_Datatype handle, int depth, struct wf_held *held, struct wf_content **content)
{
    struct wf_description description;
    struct wf_recipe recipe = {0};
    int64_t small[SMALL_WORDS];

    wf_host_envelope(handle, &description);
    wf_host_bounds(handle, &recipe);
    /* A type that the MPI lacks, such as Fortran's in a build without Fortran, has no size. */
    if ((description.combiner == MPI_COMBINER_NAMED || wf_is_f90(description.combiner)) &&
        recipe.size <= 0 && !wf_basic_is_marker(handle))
        return wf_mpi_fail(MPI_ERR_TYPE, "the datatype is or contains a predefined type that the "
                                         "MPI was built without");
    if (description.combiner == MPI_COMBINER_NAMED)
        return get_predefined(wf_basic_named(handle, recipe.size), recipe, content);

    size_t words = 1 + 2 * (description.integer_count + description.address_count +
                            description.large_count + description.part_count);
    int64_t *room = words <= SMALL_WORDS ? small : malloc(words * sizeof *room);
    if (!room)
        return wf_mpi_fail(MPI_ERR_NO_MEM, "out of memory for a datatype");
    int error = get_derived(handle, &description, room, depth, held, &recipe, content);
    if (room != small)
        free(room);
    return error;
}

/*
 * This tells whether it is cheaper to look a handle up again, should it be used again, than to
 * remember it. That is never so for a long recipe, or for one that is new and so had to be built.
 * It always is for a short part, whose handle may be a copy that is freed at once. Threads may race
 * on the count, which changes only the cost.
 */
static bool can_wait(struct wf_content *content, bool is_part)
{
    enum { SHORT_RECIPE = 32 };
    const unsigned left = atomic_load_explicit(&content->lookups_left, memory_order_relaxed);

    if (content->words[0] == MPI_COMBINER_NAMED || content->length > SHORT_RECIPE)
        return false;
    if (is_part)
        return true;
    atomic_store_explicit(&content->lookups_left, left ? left - 1 : WF_HOST_LOOKUPS,
                          memory_order_relaxed);
    return left > 0;
}

static int import(MPI_Datatype handle, int depth, struct wf_held *held, struct wf_content **content)
{
    if (depth > MAX_DEPTH)
        return wf_mpi_fail(MPI_ERR_TYPE, "the datatype nests more than 1024 constructors");

    int error = get(handle, depth, held, content);
    if (error)
        return error;
    if (!held || held->count == WF_COUNT(held->contents) || !can_wait(*content, depth > 0))
        return wf_mpi_remember(handle, *content);
    held->contents[held->count++] = *content;
    return MPI_SUCCESS;
}

int wf_mpi_import(MPI_Datatype handle, struct wf_held *held, struct wf_content **content)
{
    *content = wf_mpi_recall(handle);

    int error = *content ? MPI_SUCCESS : import(handle, 0, held, content);
    return error ? error : wf_content_commit(*content);
}

struct wf_found wf_mpi_first_use(struct wf_mpi_win *win, int64_t count, MPI_Datatype handle,
                                 struct wf_held *held)
{
    struct wf_content *content;

    if (count == 0 && handle == MPI_DATATYPE_NULL) /* MPICH lets this pass */
        return (struct wf_found){WEFT_BYTE, MPI_SUCCESS};

    int error = wf_host_check_type(win, handle);
    if (error)
        return (struct wf_found){NULL, error};
    error = wf_mpi_import(handle, held, &content);
    if (error)
        return (struct wf_found){NULL, wf_host_raise(win, error)};
    /* If memory is short, the next transfer only takes the slow path again. */
    if (wf_mpi_recall(handle))
        wf_table_set(&wf_committed_types, handle, content->type);
    return (struct wf_found){content->type, MPI_SUCCESS};
}
