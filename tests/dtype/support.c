#include "support.h"

#include "../support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dtype/kernels/kernels.h"

static uint64_t state;
static long current_seed = -1;

static long from_environment(const char *name, long fallback)
{
    const char *text = getenv(name);

    return text ? strtol(text, NULL, 10) : fallback;
}

int rounds(int usual)
{
    return (int)wf_max(1, usual * from_environment("TEST_ROUNDS", 100) / 100);
}

void seed_round(int round)
{
    current_seed = from_environment("TEST_SEED", 0) + round;
    state = (uint64_t)current_seed;
}

int64_t between(int64_t least, int64_t most)
{
    return least + (int64_t)(random_next(&state) % (uint64_t)(most - least + 1));
}

bool one_in(int chances)
{
    return between(1, chances) == 1;
}

void fill_random(void *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
        uint64_t bits = random_next(&state);

        memcpy((char *)bytes + done, &bits, length - done < sizeof bits ? length - done : 8);
    }
}

struct guarded guarded_new(int64_t length)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE),
           inner = wf_align_up((size_t)wf_max(length, 1), page);
    struct guarded memory = {.length = (size_t)length, .mapped = inner + 2 * page};

    memory.mapping = mmap(NULL, memory.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory.mapping, MAP_FAILED);
    assert_int_equal(mprotect(memory.mapping + page, inner, PROT_READ | PROT_WRITE), 0);
    memory.bytes = memory.mapping + page + (one_in(2) ? 0 : inner - memory.length);
    fill_random(memory.bytes, memory.length);
    return memory;
}

void guarded_free(struct guarded *memory)
{
    munmap(memory->mapping, memory->mapped);
}

weft_type *parsed(const char *text)
{
    weft_type *type = NULL;

    if (weft_type_parse(text, &type))
        fail_msg("%s", weft_last_error());
    return type;
}

static int run_variant(const char *setting, const char *name, const struct CMUnitTest *tests,
                       size_t count)
{
    setenv("WEFT_SIMD", setting, 1);
    if (strcmp(wf_isa()->name, name) != 0) {
        printf("This CPU has no %s, so those kernels are not tested.\n", name);
        return strcmp(setting, "none") == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (_cmocka_run_group_tests(name, &tests[i], 1, NULL, NULL)) {
            printf("Repeat with TEST_SEED=%ld; the kernels were %s.\n", current_seed, name);
            return 1;
        }
    }
    return 0;
}

int run_each_variant(const struct CMUnitTest *tests, size_t count)
{
    static const char *const variants[][2] = {
        {"none", "portable"}, {"avx2", "avx2"}, {"avx512", "avx512"}};
    int failed = 0;

    for (size_t i = 0; i < WF_COUNT(variants); i++) {
        int status;
        pid_t child = fork();

        if (child == 0)
            exit(run_variant(variants[i][0], variants[i][1], tests, count));
        failed |= child < 0 || waitpid(child, &status, 0) != child || status != 0;
    }
    return failed;
}
