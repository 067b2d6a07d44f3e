#include "boot/boot.h"

#include "base/error.h"
#include "base/util.h"

#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_RANKS = 64 };

static struct {
    bool started;
    pmix_proc_t self;
    uint32_t size;
    unsigned round;
    void (*idle)(void);
} job;

static int fail(const char *call, pmix_status_t status)
{
    return wf_fail(WEFT_ERR_SYSTEM, "%s failed: %s", call, PMIx_Error_string(status));
}

static void fence_done(pmix_status_t status, void *result)
{
    atomic_store((atomic_int *)result, status);
}

static int fence(void)
{
    enum { WAITING = 1 }; /* PMIx's results are 0 or negative */
    atomic_int result = WAITING;
    bool collect = true;
    pmix_info_t option = {0};
    pmix_status_t status;

    PMIX_INFO_LOAD(&option, PMIX_COLLECT_DATA, &collect, PMIX_BOOL);
    status = PMIx_Fence_nb(NULL, 0, &option, 1, fence_done, &result);
    if (status == PMIX_SUCCESS) {
        while ((status = atomic_load(&result)) == WAITING) {
            job.idle();
            nanosleep(&(struct timespec){.tv_nsec = WF_MILLISECOND / 10}, NULL);
        }
    }
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        return fail("PMIx_Fence", status);
    return WEFT_OK;
}

static void free_value(pmix_value_t *value)
{
    if (value->type == PMIX_BYTE_OBJECT)
        free(value->data.bo.bytes);
    else if (value->type == PMIX_STRING)
        free(value->data.string);
    free(value);
}

static int look_up(uint32_t rank, const char *key, size_t bytes, pmix_value_t **value)
{
    pmix_proc_t from = job.self;
    pmix_status_t status;

    from.rank = rank;
    status = PMIx_Get(&from, key, NULL, 0, value);
    if (status != PMIX_SUCCESS)
        return fail("PMIx_Get", status);
    if ((*value)->type == PMIX_BYTE_OBJECT && (*value)->data.bo.size == bytes)
        return WEFT_OK;
    free_value(*value);
    return wf_fail(WEFT_ERR_PEER, "rank %u runs another version of Weft", rank);
}

static int fetch(uint32_t rank, const char *key, void *to, size_t bytes)
{
    pmix_value_t *value;
    const int error = look_up(rank, key, bytes, &value);

    if (error)
        return error;
    memcpy(to, value->data.bo.bytes, bytes);
    free_value(value);
    return WEFT_OK;
}

/* Collective. Afterwards any rank can fetch what those with `bytes` have given, by that key. */
static int publish(const void *mine, size_t bytes, pmix_key_t key)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)mine, bytes}};
    pmix_status_t status = PMIX_SUCCESS;

    snprintf(key, sizeof(pmix_key_t), "weft.%u", job.round++);
    if (bytes && (status = PMIx_Put(PMIX_GLOBAL, key, &value)) == PMIX_SUCCESS)
        status = PMIx_Commit();
    return status == PMIX_SUCCESS ? fence() : fail("PMIx_Put", status);
}

static int allgather(const void *mine, void *all, size_t bytes, void *context)
{
    pmix_key_t key;
    int error;

    (void)context;
    if (job.size == 1) {
        memcpy(all, mine, bytes);
        return WEFT_OK;
    }
    error = publish(mine, bytes, key);
    for (uint32_t rank = 0; rank < job.size && !error; rank++)
        error = fetch(rank, key, (char *)all + rank * bytes, bytes);
    return error;
}

struct taker {
    const char *key;
    size_t bytes;
    weft_team_take *take;
    void *state;
};

static int hand_over(const struct taker *taker, uint32_t rank)
{
    pmix_value_t *value;
    const int error = look_up(rank, taker->key, taker->bytes, &value);

    if (error)
        return error;
    taker->take((int)rank, value->data.bo.bytes, taker->state);
    free_value(value);
    return WEFT_OK;
}

static int hand_over_all(const struct taker *taker)
{
    int error = WEFT_OK;

    for (uint32_t rank = 0; rank < job.size && !error; rank++)
        error = hand_over(taker, rank);
    return error;
}

/* The launcher lists them with commas. */
static int hand_over_node(const struct taker *taker)
{
    pmix_proc_t everyone = job.self;
    pmix_value_t *peers;
    int error = WEFT_OK;

    everyone.rank = PMIX_RANK_WILDCARD;
    if (PMIx_Get(&everyone, PMIX_LOCAL_PEERS, NULL, 0, &peers) != PMIX_SUCCESS)
        return hand_over_all(taker);
    for (char *next = peers->data.string; *next && !error; next += *next != '\0')
        error = hand_over(taker, (uint32_t)strtoul(next, &next, 10));
    free_value(peers);
    return error;
}

static int share(const void *mine, size_t bytes, int node_only, weft_team_take *take, void *state,
                 void *context)
{
    pmix_key_t key;
    const struct taker taker = {key, bytes, take, state};
    const int error = publish(mine, bytes, key);

    (void)context;
    if (error || !take)
        return error;
    return node_only ? hand_over_node(&taker) : hand_over_all(&taker);
}

struct maxima {
    int64_t *values;
    size_t count;
};

static void take_maxima(int rank, const void *record, void *state)
{
    const struct maxima *maxima = state;

    (void)rank;
    for (size_t i = 0; i < maxima->count; i++) {
        int64_t value;

        memcpy(&value, (const char *)record + i * sizeof value, sizeof value);
        maxima->values[i] = wf_max(maxima->values[i], value);
    }
}

/* PMIx has no reduction, so rank 0 looks up every rank's values, and the rest only its result. */
static int allreduce_max(int64_t *values, size_t count, void *context)
{
    const size_t bytes = count * sizeof *values;
    pmix_key_t key;
    int error = share(values, bytes, false, job.self.rank ? NULL : take_maxima,
                      &(struct maxima){values, count}, context);
    const int published = publish(values, job.self.rank || error ? 0 : bytes, key);

    if (error || published)
        return error ? error : published;
    return job.self.rank ? fetch(0, key, values, bytes) : WEFT_OK;
}

/*
 * Under a launcher without PMIx, each process would take itself for the whole job, and give wrong
 * answers without an error.
 */
static int refuse_other_launchers(void)
{
    static const char *const sizes[] = {
        "PMI_SIZE",        "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "MV2_COMM_WORLD_SIZE",
        "PALS_LOCAL_SIZE", "FLUX_JOB_SIZE"};

    for (size_t i = 0; i < WF_COUNT(sizes); i++) {
        const char *text = getenv(sizes[i]);

        if (text && strtol(text, NULL, 10) > 1)
            return wf_fail(WEFT_ERR_SYSTEM,
                           "the launcher started several processes (%s=%.20s) but offers no PMIx; "
                           "use Open MPI's mpirun or srun --mpi=pmix",
                           sizes[i], text);
    }
    return WEFT_OK;
}

static int join(void)
{
    pmix_proc_t everyone;
    pmix_value_t *size;
    pmix_status_t status = PMIx_Init(&job.self, NULL, 0);

    if (status != PMIX_SUCCESS)
        return fail("PMIx_Init", status);
    everyone = job.self;
    everyone.rank = PMIX_RANK_WILDCARD;
    status = PMIx_Get(&everyone, PMIX_JOB_SIZE, NULL, 0, &size);
    if (status != PMIX_SUCCESS) {
        PMIx_Finalize(NULL, 0);
        return fail("PMIx_Get of the job's size", status);
    }
    job.size = size->data.uint32;
    job.started = true;
    free_value(size);
    return WEFT_OK;
}

int wf_boot_world(void (*idle)(void), struct weft_team_ops *world)
{
    int error = WEFT_OK;

    if (!job.started) {
        job.size = 1;
        error = getenv("PMIX_NAMESPACE") ? join() : refuse_other_launchers();
    }
    if (error)
        return error;
    job.idle = idle;
    *world = (struct weft_team_ops){.struct_size = sizeof *world,
                                    .rank = (int)job.self.rank,
                                    .size = (int)job.size,
                                    .allgather = allgather};
    /* These take more fences, which pays only if it saves many lookups. */
    if (job.size > FEW_RANKS) {
        world->allreduce_max = allreduce_max;
        world->share = share;
    }
    return WEFT_OK;
}

void wf_boot_close(void)
{
    if (job.started)
        PMIx_Finalize(NULL, 0);
    job.started = false;
}
