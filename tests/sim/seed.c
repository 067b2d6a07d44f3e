/* Each seed has few faults and limits, and others than the next, so that they do not mask each
 * other. */
#include "scene.h"

#include "base/log.h"
#include "ofi/provider.h"

#include <inttypes.h>

enum { MOST_SCENES = 3 };

static struct scene scenes[MOST_SCENES];
static int scene_count;

/* Small limits let small programs reach them. */
static void tighten(struct nic *nic)
{
    struct wf_traits *traits = &nic->traits;

    if (chance(700))
        traits->chunk_max = traits->costs.chunk = WF_CHUNK_MIN << draw(3);
    if (chance(300))
        traits->transfer_max = traits->chunk_max + WF_MESSAGE_OVERHEAD;
    if (chance(300))
        traits->costs.batch_max = draw(2) ? 0 : draw_scale(traits->costs.chunk);
    /* The planner then takes the paths for large transfers sooner. */
    if (chance(300)) {
        traits->costs.copy /= 16;
        traits->costs.registration = 0;
    }
    if (chance(300))
        traits->buffers = 2 + (size_t)draw(8);
    if (chance(300))
        traits->posts = 8 + (size_t)draw(24);
    if (chance(300))
        traits->order &= (unsigned)draw(16) |
                         (nic->quirks->delivery == WF_DELIVERY_FLAG_LAST ? WF_WRITES_FOLLOW : 0);
    if (nic->receives && chance(300))
        nic->receives = 2 + (size_t)draw(8);
    if (nic->connects && chance(200)) {
        nic->backlog = 1 + (size_t)draw(2);
        nic->redial = 10 * WF_MILLISECOND;
    }
}

static void draw_settings(struct wf_settings *settings)
{
    const bool is_one_host = setup.per_host >= setup.ranks;

    settings->shm = !chance(100);
    settings->progress = chance(250) ? WF_PROGRESS_MANUAL : WF_PROGRESS_THREAD;
    settings->path = chance(400) ? 1 + draw(WF_FORCE_ASSISTED) : WF_FORCE_NONE;
    if (chance(200))
        settings->type_cache = draw(4) * KIB;
    if ((setup.nic.traits.nic_atomics || (is_one_host && settings->shm)) && chance(350)) {
        settings->target_cpu = WF_TARGET_CPU_NEVER;
        return;
    }
    settings->cma = !chance(150);
    setup.faults.forbids_copies = chance(100);
}

static void draw_faults(struct faults *faults)
{
    if (chance(700)) {
        faults->delay = 8 << draw(7);
        faults->longest_delay = draw(4) ? 50 * MICROSECOND : 3 * WF_MILLISECOND;
    }
    if (chance(800)) {
        faults->preempt_every = 32 << draw(8);
        faults->longest_preemption = draw(2) ? 2 * MICROSECOND : 30 * MICROSECOND;
    }
    faults->longest_hold = chance(500) ? WF_MILLISECOND : 0;
    faults->stragglers = chance(200) ? 1 + (int)draw(4) : 0;
    faults->refusal = chance(300) ? (int)draw_scale(400) : 0;
    faults->failed_registration = chance(200) ? (int)draw_scale(500) : 0;
    faults->stops = chance(300) ? 1 + (int)draw(3) : 0;
    faults->slow_rank = chance(300) ? 300 : 0;
    faults->death_after = chance(80) ? 1 + draw(100 * setup.ranks) : 0;
}

static void draw_scene(struct scene *scene, bool is_last)
{
    static const struct scene kinds[] = {
        {.name = "model", .play = play_model},
        {.name = "model", .play = play_model},
        {.name = "locks", .play = play_locks},
        {.name = "locks", .play = play_locks},
        {.name = "epochs", .play = play_epochs},
        {.name = "notifications", .play = play_notifications},
        {.name = "order", .play = play_order},
        {.name = "regions", .play = play_regions},
        {.name = "flood", .play = play_flood},
        {.name = "succession", .play = play_succession},
        {.name = "churn", .play = play_churn},
        {.name = "tickets", .play = play_tickets},
        {.name = "newcomer", .play = play_newcomer},
        /* The ranks of these wait for each other outside Weft, which no death would end. */
        {.name = "readers", .play = play_readers_meet},
        {.name = "arrivals", .play = play_arrivals},
        {.name = "stopped", .play = play_stopped},
        {.name = "no third rank", .play = play_no_third_rank},
        {.name = "death in line", .play = play_death_in_line},
        {.name = "death", .play = play_death},
        {.name = "lone waiter", .play = play_lone_waiter},
        {.name = "early leavers", .play = play_early_leavers},
    };
    const char **hint = scene->hints;

    *scene = kinds[draw(COUNT(kinds) - (setup.faults.death_after ? 8 : 5 * !is_last))];
    scene->seed = draw_bits();
    scene->flavor = (enum flavor)draw(setup.per_host >= setup.ranks ? FLAVORS : SHARED);
    scene->length = draw(2) ? 1 : draw_scale(draw(8) ? 64 : 1024);
    scene->stride = draw(3) ? 1 : 2;
    /* Two ranks of a host share a copy of this size. */
    if (scene->stride == 1 && scene->play != play_flood && chance(30))
        scene->length = 4096 + draw(4096);
    if (chance(100)) {
        *hint++ = "weft_worker";
        *hint++ = "1";
    }
    if ((scene->single_elements = scene->play == play_tickets && draw(2))) {
        *hint++ = "acc_single_intrinsic";
        *hint++ = "true";
    }
}

/* A stopped rank's NIC serves only the connections that are open. */
static void draw_budget(void)
{
    for (const struct scene *scene = scenes; scene < scenes + scene_count; scene++)
        if (scene->play == play_stopped && setup.settings.target_cpu == WF_TARGET_CPU_NEVER)
            return;
    if (setup.nic.reports_ends && chance(600))
        setup.settings.connections = WF_CONNECTIONS_MIN + (draw(2) ? 0 : draw(4));
}

static void describe(uint64_t seed)
{
    const struct faults *faults = &setup.faults;
    const struct wf_settings *settings = &setup.settings;

    job_trace("seed %" PRIu64 ": %d ranks, %d a host%s, on %s; shm %" PRId64 ", progress %" PRId64
              ", path %" PRId64 ", target_cpu %" PRId64 ", cma %" PRId64
              ", order %u, chunk %" PRId64 ", connections %" PRId64,
              seed, setup.ranks, setup.per_host, setup.deals_ranks ? " in turn" : "",
              setup.nic.name, settings->shm, settings->progress, settings->path,
              settings->target_cpu, settings->cma, setup.nic.traits.order,
              setup.nic.traits.chunk_max, settings->connections);
    job_trace("faults: delay %d, stragglers %d, refusal %d, failed_registration %d, preempt_every "
              "%d, stops %d, "
              "slow_rank %d, death_after %" PRId64,
              faults->delay, faults->stragglers, faults->refusal, faults->failed_registration,
              faults->preempt_every, faults->stops, faults->slow_rank, faults->death_after);
    for (const struct scene *scene = scenes; scene < scenes + scene_count; scene++)
        job_trace("scene %s: flavour %d, records of %" PRId64 " cells with stride %" PRId64 " %s",
                  scene->name, scene->flavor, scene->length, scene->stride,
                  *scene->hints ? *scene->hints : "");
}

static void play_scenes(void)
{
    for (struct scene *scene = scenes; scene < scenes + scene_count; scene++) {
        note("opening the window of %s", scene->name);
        flavor = scene->flavor;
        scene->play(scene);
    }
}

void run_seed(uint64_t seed)
{
    engine_seed(seed);
    memory_protect();
    setup.ranks = 2 + (int)draw(chance(100) ? MOST_RANKS - 1 : 4);
    setup.per_host = chance(150) ? setup.ranks : 1 + (int)draw(wf_min(setup.ranks - 1, 3));
    setup.deals_ranks = chance(250);
    setup.native_team = chance(400);
    setup.host_reduces = seed % 4;
    setup.host_shares = seed % 4 > 1;
    setup.splits_hosts = seed % 7 == 0;
    setup.small_team = seed % 3 ? 1 : WF_SMALL_TEAM;
    setup.host_polls = chance(300);
    setup.spins = draw(2) ? 0 : 4U << draw(4);
    /* The first is the commonest on clusters, and the only one with Weft's own connections. */
    nic_describe(chance(200) ? 0 : (int)draw(NIC_KINDS), &setup.nic);
    tighten(&setup.nic);
    draw_settings(&setup.settings);
    draw_faults(&setup.faults);
    scene_count = 1 + (int)draw(MOST_SCENES);
    for (int i = 0; i < scene_count; i++)
        draw_scene(&scenes[i], i == scene_count - 1);
    draw_budget();
    describe(seed);
    /* Tracing adds basic blocks, so a verbose run would else be preempted elsewhere. */
    wf_tracing = true;
    job_run(play_scenes);
}
