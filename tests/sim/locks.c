/*
 * Each rank's lock guards one record, which writers count up. The truth has who holds each lock and
 * what the record must be, so a wrong grant shows at once, whether or not it would corrupt data.
 */
#include "scene.h"

#include <inttypes.h>

enum { MOST_AT_ONCE = 3 };
enum hold { SHARED_LOCK, EXCLUSIVE_LOCK, LOCK_ALL, HOLDS };

struct truth {
    struct {
        int readers, writer; /* 1 + its rank */
        int64_t version;
    } locks[MOST_RANKS];
    int called, arrived, served;
    bool has_come;

    struct event stop;
    struct rank *victim;
};

/* One thread's part. */
struct locker {
    const struct stage *stage;
    int targets[MOST_RANKS], target_count;
    bool may_lock_all;
};

/* What an epoch has left to check when it is over. */
struct visit {
    int target;
    enum hold hold;
    int64_t *result, *source, found;
};

static struct truth *truth_of(const struct stage *stage)
{
    return stage->scene->truth;
}

static void count_holder(const struct stage *stage, int target, enum hold hold, int change)
{
    struct truth *truth = truth_of(stage);

    if (change > 0) {
        CHECK(!truth->locks[target].writer,
              "got the lock of rank %d, which rank %d holds exclusively", target,
              truth->locks[target].writer - 1);
        CHECK(hold != EXCLUSIVE_LOCK || !truth->locks[target].readers,
              "got the exclusive lock of rank %d, which %d readers hold", target,
              truth->locks[target].readers);
    }
    if (hold == EXCLUSIVE_LOCK)
        truth->locks[target].writer = change > 0 ? 1 + me : 0;
    else
        truth->locks[target].readers += change;
}

static struct visit lock(const struct stage *stage, int target, enum hold hold)
{
    weft_win *win = stage->window.win;

    if (hold == LOCK_ALL) {
        note("a lock_all");
        OK(weft_win_lock_all(win, 0));
        for (int rank = 0; rank < ranks; rank++)
            count_holder(stage, rank, hold, 1);
    } else {
        note("%s lock of rank %d", hold == SHARED_LOCK ? "a shared" : "the exclusive", target);
        OK(weft_win_lock(win, hold == SHARED_LOCK ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE, target,
                         0));
        count_holder(stage, target, hold, 1);
    }
    return (struct visit){
        .target = target, .hold = hold, .found = truth_of(stage)->locks[target].version};
}

static void check_delivery(const struct stage *stage, const struct visit *visit)
{
    CHECK(record_peek(stage, visit->target, 0) > visit->found,
          "a put of %" PRId64 " is complete, but not in the memory of rank %d", visit->found + 1,
          visit->target);
}

static void write_record(const struct stage *stage, struct visit *visit)
{
    weft_win *win = stage->window.win;

    if (visit->result)
        OK(weft_win_flush_local(win, visit->target));
    visit->source = record_new(stage, ++truth_of(stage)->locks[visit->target].version);
    OK(weft_put(win, RECORD(stage, visit->source, visit->target, 0)));
    if (draw(4))
        return;
    OK(draw(2) ? weft_win_flush(win, visit->target) : weft_win_flush_all(win));
    check_delivery(stage, visit);
}

static void use(const struct stage *stage, struct visit *visit)
{
    const bool writes = visit->hold == EXCLUSIVE_LOCK && draw(4);

    if (visit->target == me && draw(2)) {
        record_expect(stage, 0, visit->found);
        if (writes)
            record_store(stage, 0, ++truth_of(stage)->locks[me].version);
        return;
    }
    if (!writes || draw(2)) {
        visit->result = record_new(stage, -1);
        OK(weft_get(stage->window.win, RECORD(stage, visit->result, visit->target, 0)));
    }
    if (writes)
        write_record(stage, visit);
}

static void unlock(const struct stage *stage, const struct visit *visit)
{
    if (visit->hold == LOCK_ALL) {
        for (int rank = 0; rank < ranks; rank++)
            count_holder(stage, rank, LOCK_ALL, -1);
        note("an unlock_all");
        OK(weft_win_unlock_all(stage->window.win));
    } else {
        count_holder(stage, visit->target, visit->hold, -1);
        note("an unlock of rank %d", visit->target);
        OK(weft_win_unlock(stage->window.win, visit->target));
    }
    if (visit->result)
        record_check(stage, visit->result, visit->found);
    if (visit->source) {
        check_delivery(stage, visit);
        record_check(stage, visit->source, visit->found + 1);
    }
}

static void visit_once(const struct stage *stage, int target, enum hold hold, int64_t stay)
{
    struct visit visit = lock(stage, target, hold);

    use(stage, &visit);
    if (stay)
        compute(stay);
    unlock(stage, &visit);
}

/* A program may take several locks if all take them in the same order. */
static void visit_in_order(const struct locker *locker)
{
    struct visit visits[MOST_AT_ONCE];
    int count = 0;

    for (int i = 0; i < locker->target_count && count < MOST_AT_ONCE; i++) {
        if (draw(locker->target_count) >= MOST_AT_ONCE)
            continue;
        visits[count] =
            lock(locker->stage, locker->targets[i], draw(4) ? EXCLUSIVE_LOCK : SHARED_LOCK);
        use(locker->stage, &visits[count++]);
        dawdle();
    }
    while (count) {
        const int64_t next = draw(count--);

        unlock(locker->stage, &visits[next]);
        visits[next] = visits[count];
    }
}

/* Coming straight back to a lock earns a lease. Some stays outlast the owner's wait for one. */
static void take_turn(const struct locker *locker)
{
    const int target = locker->targets[draw(1 + draw(locker->target_count))];
    const enum hold hold = (enum hold)draw(locker->may_lock_all ? HOLDS : LOCK_ALL);

    if (!draw(4))
        visit_in_order(locker);
    else
        for (int64_t left = draw(2) ? 1 : 2 + draw(4); left; left--)
            visit_once(locker->stage, target, hold,
                       draw(6)   ? 0
                       : draw(3) ? draw_scale(30 * WF_MILLISECOND)
                                 : WF_SECOND / 4);
}

static void take_turns(void *lockers, int thread)
{
    for (int64_t left = 1 + draw(6); left; left--) {
        dawdle();
        take_turn((struct locker *)lockers + thread);
    }
}

/* Two threads of a rank may not lock one target, nor may one lock all while the other locks. */
void play_locks(struct scene *scene)
{
    const int threads = draw(4) ? 1 : 2;
    struct locker lockers[2] = {0};
    struct stage stage;

    stage_open(&stage, scene, 1, sizeof(struct truth));
    const bool mixes = agree_below(&stage, 4);

    for (int target = 0; target < ranks; target++) {
        struct locker *locker = &lockers[target % threads];

        locker->stage = &stage;
        locker->may_lock_all = mixes && threads == 1;
        locker->targets[locker->target_count++] = target;
    }
    run_threads(threads, take_turns, lockers);
    note("a barrier after the locks");
    barrier();
    record_expect(&stage, 0, truth_of(&stage)->locks[me].version);
    stage_close(&stage);
}

/* Short epochs of every kind follow each other closely, on few locks. */
void play_churn(struct scene *scene)
{
    struct stage stage;

    stage_open(&stage, scene, 1, sizeof(struct truth));
    const int first = (int)agree_below(&stage, ranks), count = 1 + (int)agree_below(&stage, ranks);
    const int64_t pace = 10 * MICROSECOND << agree_below(&stage, 13);

    for (int64_t left = 8 + draw(16); left; left--) {
        visit_once(&stage, (first + (int)draw(count)) % ranks,
                   draw(3) ? (enum hold)draw(HOLDS) : EXCLUSIVE_LOCK, draw(pace));
        compute(draw(2) * draw(pace));
    }
    stage_close(&stage);
}

/* Readers wait for each other inside their epochs, so a writer in line must let them pass. */
void play_readers_meet(struct scene *scene)
{
    struct stage stage;

    stage_open(&stage, scene, 1, sizeof(struct truth));
    const int target = (int)agree_below(&stage, ranks), first = (int)agree_below(&stage, ranks);
    const int readers = 2 + (int)agree_below(&stage, ranks - 2);

    compute(draw_scale(WF_MILLISECOND));
    if ((me + first) % ranks < readers) {
        struct visit visit = lock(&stage, target, draw(2) ? SHARED_LOCK : LOCK_ALL);

        use(&stage, &visit);
        note("a wait for the other readers");
        for (truth_of(&stage)->arrived++; truth_of(&stage)->arrived < readers;)
            host_idle();
        unlock(&stage, &visit);
    } else {
        visit_once(&stage, target, EXCLUSIVE_LOCK, 0);
    }
    stage_close(&stage);
}

struct hog {
    const struct stage *stage;
    int target, newcomer;
    enum hold hold;
};

/* A second thread takes another lock, so that its process is never without one. */
static void keep_busy(void *argument, int thread)
{
    enum { LONGEST_STAY = 2 * WF_MILLISECOND, MOST_SECONDS = 20 };
    const struct hog *hog = argument;
    const int64_t began = now;

    while (!truth_of(hog->stage)->has_come && !job.has_death) {
        CHECK(now - began < MOST_SECONDS * WF_SECOND, "rank %d starves", hog->newcomer);
        visit_once(hog->stage, (hog->target + thread) % ranks, hog->hold,
                   wf_min((now - began) / 4, LONGEST_STAY + thread * LONGEST_STAY / 3));
    }
}

/* All but one keep a lock busy until that one has had it. */
void play_newcomer(struct scene *scene)
{
    struct stage stage;
    struct hog hog = {.stage = &stage};

    stage_open(&stage, scene, 1, sizeof(struct truth));
    hog.target = (int)agree_below(&stage, ranks);
    hog.newcomer = (int)agree_below(&stage, ranks);
    hog.hold = (enum hold)agree_below(&stage, HOLDS);
    if (me == hog.newcomer) {
        compute(draw_scale(draw(2) ? 200 * MICROSECOND : 20 * WF_MILLISECOND));
        visit_once(&stage, hog.target,
                   hog.hold == EXCLUSIVE_LOCK ? (enum hold)draw(HOLDS) : EXCLUSIVE_LOCK, 0);
        truth_of(&stage)->has_come = true;
    }
    run_threads(hog.hold == EXCLUSIVE_LOCK && draw(2) ? 2 : 1, keep_busy, &hog);
    stage_close(&stage);
}

static void idle_for(int64_t nanoseconds)
{
    const int64_t end = now + nanoseconds;

    watchdog_excuse(end);
    while (now < end)
        host_idle();
}

/* Writers come to a held lock one by one, not in the order of their ranks, and must get it so. */
void play_arrivals(struct scene *scene)
{
    enum { GAP = 60 * WF_MILLISECOND };
    const struct faults *faults = &setup.faults;
    const bool is_punctual = !faults->stops && !faults->stragglers && !faults->slow_rank;
    struct stage stage;

    stage_open(&stage, scene, 1, sizeof(struct truth));
    struct truth *truth = truth_of(&stage);
    const int target = (int)agree_below(&stage, ranks), first = (int)agree_below(&stage, ranks);
    const int place = (first - me + ranks) % ranks;

    note("a wait for its time to come");
    while (truth->called < place)
        host_idle();
    truth->arrived = place;
    if (!place) {
        const struct visit visit = lock(&stage, target, draw(2) ? EXCLUSIVE_LOCK : SHARED_LOCK);

        while (++truth->called < ranks) {
            while (truth->arrived < truth->called)
                host_idle();
            idle_for(GAP);
        }
        unlock(&stage, &visit);
    }
    /* The holder comes straight back, and must go last. */
    const struct visit visit = lock(&stage, target, EXCLUSIVE_LOCK);

    CHECK(++truth->served % ranks == place || !is_punctual,
          "came as number %d for the lock of rank %d, and got it as number %d",
          place ? place : ranks, target, truth->served);
    unlock(&stage, &visit);
    stage_close(&stage);
}

/* The first writer in line dies there. Those behind it get the lock or an error, but do return. */
void play_death_in_line(struct scene *scene)
{
    struct stage stage;

    stage_open(&stage, scene, 1, sizeof(struct truth));
    struct truth *truth = truth_of(&stage);
    const int target = (int)agree_below(&stage, ranks), holder = (int)agree_below(&stage, ranks);
    const int victim = (holder + 1 + (int)agree_below(&stage, ranks - 1)) % ranks;

    if (me == holder) {
        lock(&stage, target, draw(2) ? EXCLUSIVE_LOCK : SHARED_LOCK);
        for (truth->called = 1; truth->called <= 2; truth->called++)
            idle_for(draw_scale(40 * WF_MILLISECOND));
        rank_kill(&job.ranks[victim]);
        weft_win_unlock(stage.window.win, target);
        truth->served++;
    } else {
        while (truth->called < (me == victim ? 1 : 2))
            host_idle();
        note("a lock of rank %d, behind rank %d", target, victim);

        const int error = weft_win_lock(
            stage.window.win, me == victim || draw(3) ? WEFT_LOCK_EXCLUSIVE : WEFT_LOCK_SHARED,
            target, 0);

        CHECK(!error || error == WEFT_ERR_PEER, "the lock gave \"%s\"", weft_strerror(error));
        if (!error)
            weft_win_unlock(stage.window.win, target);
        watchdog_note_progress();
        truth->served += me != victim;
    }
    /* A survivor that left would end the others' waits by that. */
    while (truth->served < ranks - 1)
        host_idle();
    self->rank->expects_errors = true;
    stage_close(&stage);
}

/* With no lock_all, two ranks can lock each other and themselves once all others are dead. */
void play_no_third_rank(struct scene *scene)
{
    struct stage stage;
    int pair[2];

    stage_open(&stage, scene, 1, sizeof(struct truth));
    pair[0] = (int)agree_below(&stage, ranks);
    pair[1] = (pair[0] + 1 + (int)agree_below(&stage, ranks - 1)) % ranks;
    if (me != pair[0] && me != pair[1])
        rank_kill(self->rank);
    while (job.living > 2)
        host_idle();
    for (int64_t left = 4 + draw(8); left; left--)
        visit_once(&stage, pair[draw(2)], (enum hold)draw(LOCK_ALL), draw_scale(100 * MICROSECOND));
    for (truth_of(&stage)->arrived++; truth_of(&stage)->arrived < 2;)
        host_idle();
    self->rank->expects_errors = ranks > 2;
    stage_close(&stage);
}

static void stop_victim(struct event *event)
{
    rank_stop(WF_CONTAINER(event, struct truth, stop)->victim, NEVER);
}

/* It is stopped by the clock, or as its helper thread is about to poll or send. */
static void become_victim(const struct locker *locker)
{
    struct truth *truth = truth_of(locker->stage);

    take_turn(locker);
    for (int64_t left = draw(4), hold = draw(LOCK_ALL); left; left--)
        visit_once(locker->stage, *locker->targets, (enum hold)hold, 0);
    truth->victim = self->rank;
    truth->victim->calls_until_stop = 1 + (int)draw(48);
    truth->stop.fire = stop_victim;
    event_at(&truth->stop, now + (draw(2) ? 10 * WF_MILLISECOND : draw_scale(4 * WF_MILLISECOND)));
    note("no epoch");
}

static void outlast_victim(struct locker *locker)
{
    struct truth *truth = truth_of(locker->stage);

    if (draw(2))
        take_turn(locker);
    while (!truth->victim || truth->victim->stopped_until != NEVER)
        host_idle();
    event_cancel(&truth->stop);
    /* A lease of the victim's takes a few looks at its beacon. */
    watchdog_excuse(now + WF_SECOND);
    take_turns(locker, 0);
    if (++truth->arrived == ranks - 1)
        rank_resume(truth->victim);
}

/*
 * A rank is stopped outside its epochs until all others are done. They leave out its lock and
 * lock_all, unless those need no CPU but their own.
 */
void play_stopped(struct scene *scene)
{
    struct stage stage;
    struct locker locker = {.stage = &stage};

    stage_open(&stage, scene, 1, sizeof(struct truth));
    const int victim = (int)agree_below(&stage, ranks);
    const bool never = setup.settings.target_cpu == WF_TARGET_CPU_NEVER;
    const bool is_near = job.host_count == 1 && setup.settings.shm;

    locker.may_lock_all = never || is_near;
    for (int target = 0; target < ranks; target++) {
        /* Even a NIC needs its rank to accept a connection. */
        if (never)
            visit_once(&stage, target, SHARED_LOCK, 0);
        if (target != victim || flavor == SHARED || (never && flavor != DYNAMIC) ||
            (is_near && flavor == ALLOCATED))
            locker.targets[locker.target_count++] = target;
    }
    host_barrier();
    if (me == victim)
        become_victim(&locker);
    else
        outlast_victim(&locker);
    host_barrier();
    stage_close(&stage);
}
