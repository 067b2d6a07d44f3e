#include "scene.h"

#include "../rma/program.h"

#include <inttypes.h>

static int64_t record_cells(const struct scene *scene)
{
    return scene->length * scene->stride;
}

void stage_open(struct stage *stage, struct scene *scene, int records, size_t truth)
{
    *stage = (struct stage){.scene = scene, .random = scene->seed};
    if (!scene->truth)
        scene->truth = own_allocate(truth);
    OK(weft_type_vector(scene->length, 1, scene->stride, WEFT_INT64, &stage->record));
    OK(weft_type_commit(stage->record));
    stage->window =
        window_open(records * record_cells(scene) * (int64_t)sizeof(int64_t), scene->hints);
    scene->cells[me] = stage->window.cells;
    host_barrier();
}

void stage_close(struct stage *stage)
{
    note("freeing the window of %s", stage->scene->name);
    window_close(&stage->window);
    weft_type_free(stage->record);
}

int64_t agree_below(struct stage *stage, int64_t bound)
{
    return random_below(&stage->random, bound);
}

void dawdle(void)
{
    if (chance(300))
        compute(draw_scale(chance(100) ? 20 * WF_MILLISECOND : 100 * MICROSECOND));
}

int64_t *record_new(const struct stage *stage, int64_t value)
{
    int64_t *buffer = allocate(stage->scene->length * (int64_t)sizeof *buffer);

    for (int64_t i = 0; i < stage->scene->length; i++)
        buffer[i] = value;
    return buffer;
}

static void check_cells(const int64_t *cells, int64_t length, int64_t stride, int64_t value)
{
    for (int64_t i = 0; i < length; i++)
        CHECK(cells[i * stride] == value,
              "cell %" PRId64 " of a record of %" PRId64 " is %" PRId64 ", not %" PRId64, i, length,
              cells[i * stride], value);
}

void record_check(const struct stage *stage, int64_t *buffer, int64_t value)
{
    check_cells(buffer, stage->scene->length, 1, value);
    free(buffer);
}

int64_t record_at(const struct stage *stage, int rank, int index)
{
    return cell_at(&stage->window, rank, index * record_cells(stage->scene));
}

int64_t *record_cells_of(const struct stage *stage, int rank, int index)
{
    return stage->scene->cells[rank] + index * record_cells(stage->scene);
}

int64_t record_peek(const struct stage *stage, int rank, int index)
{
    const struct scene *scene = stage->scene;
    int64_t least = INT64_MAX;

    for (int64_t i = 0; i < scene->length; i++)
        least = wf_min(least, record_cells_of(stage, rank, index)[i * scene->stride]);
    return least;
}

void record_expect(const struct stage *stage, int index, int64_t value)
{
    const struct scene *scene = stage->scene;

    check_cells(record_cells_of(stage, me, index), scene->length, scene->stride, value);
}

void record_store(const struct stage *stage, int index, int64_t value)
{
    const struct scene *scene = stage->scene;

    for (int64_t i = 0; i < scene->length; i++)
        record_cells_of(stage, me, index)[i * scene->stride] = value;
}

void play_model(struct scene *scene)
{
    struct program program = {.random = scene->seed, .large_every = 8, .operations = 100};

    program.window_bytes = random_below(&program.random, 16) ? 8 * KIB : 128 * KIB;
    program.runs_per_epoch = INT64_C(4) << random_below(&program.random, 4);
    program.threads = random_below(&program.random, 3) ? 1 : 3;
    program_run(&program, scene->hints);
}
