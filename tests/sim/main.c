/* The command line. Each seed runs in a process of its own, so that none can affect another. */
#include "base/error.h"
#include "base/text.h"
#include "programs.h"
#include "scene.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: simulate --seeds N [--first SEED] [--jobs N] [--fail-fast] [--digests] [--verbose]\n"
    "       simulate --program " PROGRAM_NAMES " [--ranks N] [--per-host N]\n"
    "                [--profile " NIC_NAMES "] [--connections PER_HOST]\n"
    "                [--team host|native] [--wait TIME] [--verbose]\n";

enum { MOST_JOBS = 256, MOST_JOB_RANKS = 1 << 20, SECONDS_PER_SEED = 120 };

static struct {
    int64_t seeds, first, jobs;
    bool fails_fast, prints_digests;
    int64_t program, ranks, per_host, profile, connections, team, wait;
} options = {
    .first = 1, .jobs = 1, .program = -1, .ranks = 16, .per_host = 4, .wait = 300 * WF_SECOND};

static _Noreturn __attribute__((format(printf, 1, 2))) void refuse(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("simulate: ", stderr);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n%s", usage);
    va_end(arguments);
    exit(2);
}

static int64_t number_for(const char *name, int64_t least, int64_t most)
{
    char *end;
    const int64_t value = strtoll(optarg, &end, 10);

    if (end == optarg || *end || value < least || value > most)
        refuse("--%s is \"%s\", but must be a number from %" PRId64 " to %" PRId64, name, optarg,
               least, most);
    return value;
}

static int64_t choice_for(const char *name, const char *choices)
{
    int64_t value = 0;

    if (!wf_parse_choice(optarg, choices, &value))
        refuse("--%s is \"%s\", but must be one of %s", name, optarg, choices);
    return value;
}

static void take_option(int key, const char *name)
{
    switch (key) {
    case 's':
        options.seeds = number_for(name, 1, INT32_MAX);
        break;
    case 'f':
        options.first = number_for(name, 0, INT64_MAX / 2);
        break;
    case 'j':
        options.jobs = number_for(name, 1, MOST_JOBS);
        break;
    case 'x':
        options.fails_fast = true;
        break;
    case 'd':
        options.prints_digests = true;
        break;
    case 'P':
        options.program = choice_for(name, PROGRAM_NAMES);
        break;
    case 'R':
        options.ranks = number_for(name, 1, MOST_JOB_RANKS);
        break;
    case 'H':
        options.per_host = number_for(name, 1, MOST_JOB_RANKS);
        break;
    case 'N':
        options.profile = choice_for(name, NIC_NAMES);
        break;
    case 'C':
        options.connections = number_for(name, 1, INT32_MAX);
        break;
    case 'T':
        options.team = choice_for(name, "host|native");
        break;
    case 'W':
        if (!wf_parse_duration(optarg, &options.wait) || options.wait > 86400 * WF_SECOND)
            refuse("--wait is \"%s\", but must be a time of at most a day, such as 5min", optarg);
        break;
    default:
        setup.is_verbose = true;
    }
}

/* The options of a program have capitals for keys. */
static void parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"seeds", 1, NULL, 's'},       {"first", 1, NULL, 'f'},    {"jobs", 1, NULL, 'j'},
        {"fail-fast", 0, NULL, 'x'},   {"digests", 0, NULL, 'd'},  {"program", 1, NULL, 'P'},
        {"ranks", 1, NULL, 'R'},       {"per-host", 1, NULL, 'H'}, {"profile", 1, NULL, 'N'},
        {"connections", 1, NULL, 'C'}, {"team", 1, NULL, 'T'},     {"wait", 1, NULL, 'W'},
        {"verbose", 0, NULL, '+'},     {"help", 0, NULL, '-'},     {0}};
    const char *for_seeds = NULL, *for_program = NULL;

    for (int key, index; (key = getopt_long(argc, argv, "", known, &index)) != -1;) {
        if (key == '?' || key == '-') {
            fputs(usage, key == '?' ? stderr : stdout);
            exit(key == '?' ? 2 : 0);
        }
        take_option(key, known[index].name);
        if (key != '+')
            *(key >= 'a' ? &for_seeds : &for_program) = known[index].name;
    }
    if (optind < argc)
        refuse("\"%s\" is not an option", argv[optind]);
    if (for_seeds && for_program)
        refuse("--%s is for seeds, and --%s for a program", for_seeds, for_program);
    if (!options.seeds && options.program < 0)
        refuse("give --seeds or --program");
}

/* The process ends here, so it matters little that printing is not safe in a handler. */
static void report_signal(int signal)
{
    job_fail("%s", signal == SIGALRM ? "the run takes too long in real time" : strsignal(signal));
}

static void catch_signals(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM};
    static char stack[64 * KIB];

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (int i = 0; i < COUNT(signals); i++)
        sigaction(signals[i],
                  &(struct sigaction){.sa_handler = report_signal, .sa_flags = SA_ONSTACK}, NULL);
}

static pid_t start_seed(int64_t seed)
{
    const pid_t child = (fflush(stdout), fork());

    if (child < 0) {
        perror("simulate: cannot start a process");
        exit(2);
    }
    if (child)
        return child;
    alarm(SECONDS_PER_SEED);
    run_seed((uint64_t)seed);
    if (options.prints_digests)
        printf("seed %" PRId64 ": %016" PRIx64 "\n", seed, digest);
    exit(0);
}

static int run_seeds(void)
{
    static struct {
        pid_t process;
        int64_t seed;
    } running[MOST_JOBS];
    int64_t started = 0, passed = 0, failed = 0;

    for (int count = 0, status;;) {
        while (count < options.jobs && started < options.seeds && !(failed && options.fails_fast)) {
            running[count].seed = options.first + started++;
            running[count].process = start_seed(running[count].seed);
            count++;
        }
        if (!count)
            break;
        const pid_t ended = wait(&status);

        for (int i = 0; i < count; i++) {
            if (running[i].process != ended)
                continue;
            if (status)
                printf("to repeat it: ./dev simulate --seeds 1 --first %" PRId64 " --verbose\n",
                       running[i].seed);
            ++*(status ? &failed : &passed);
            running[i] = running[--count];
        }
    }
    printf("%" PRId64 " passed, %" PRId64 " failed\n", passed, failed);
    return failed > 0;
}

/* A program takes Weft's variables. A seed must mean the same anywhere, so it takes none. */
static void read_settings(void)
{
    if (options.seeds)
        clearenv();
    setenv("WEFT_COSTS", "none", false);
    setenv("WEFT_GPU", "0", true);
    if (wf_settings_check())
        refuse("%s", weft_last_error());
    setup.settings = *wf_settings();
}

int main(int argc, char **argv)
{
    parse(argc, argv);
    read_settings();
    catch_signals();
    signal(SIGCHLD, SIG_DFL);
    if (options.seeds)
        return run_seeds();
    setup.ranks = (int)options.ranks;
    setup.per_host = (int)options.per_host;
    setup.native_team = options.team;
    setup.host_reduces = setup.host_shares = true;
    setup.small_team = WF_SMALL_TEAM;
    nic_describe((int)options.profile, &setup.nic);
    if (options.connections)
        setup.nic.connections = options.connections;
    run_program((int)options.program, options.wait);
    return 0;
}
