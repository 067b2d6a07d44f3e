#include "measure/machine.h"

#include "common/world.h"
#include "measure/window.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Room for "..." is always left. */
static void append(char *list, size_t room, const char *separator, const char *item)
{
    size_t used = strlen(list);

    if (used >= 3 && strcmp(list + used - 3, "...") == 0)
        return;
    if (used + strlen(item) + 2 * strlen(separator) + 4 > room)
        item = "...";
    snprintf(list + used, room - used, "%s%s", used ? separator : "", item);
}

static void list_distinct(weft_team *team, const char *mine, char list[MACHINE_TEXT])
{
    enum { ITEM = 80, MOST = MACHINE_TEXT / 2 };
    char item[ITEM] = "", (*all)[ITEM];
    const char *seen[MOST];
    int count = 0;

    snprintf(item, sizeof item, "%s", mine ? mine : "");
    all = team_gather(team, item, sizeof item);
    *list = '\0';
    for (int rank = 0; rank < weft_team_size(team) && count < MOST; rank++) {
        int i = 0;

        while (i < count && strcmp(seen[i], all[rank]) != 0)
            i++;
        if (i == count && *all[rank]) {
            seen[count++] = all[rank];
            append(list, MACHINE_TEXT, " ", all[rank]);
        }
    }
    free(all);
}

static void describe_binding(char *text, size_t room)
{
    char run[32];
    cpu_set_t cpus;

    *text = '\0';
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int first = cpu;

        if (!CPU_ISSET(cpu, &cpus))
            continue;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, &cpus))
            cpu++;
        if (cpu > first)
            snprintf(run, sizeof run, "%d-%d", first, cpu);
        else
            snprintf(run, sizeof run, "%d", cpu);
        append(text, room, ",", run);
    }
}

/* Result files get passed around, so the job's key stays out of them. */
static void list_settings(char *list, size_t room)
{
    for (char **entry = environ; *entry; entry++)
        if ((strncmp(*entry, "WEFT_", 5) == 0 && strncmp(*entry, "WEFT_JOB_KEY=", 13) != 0) ||
            strncmp(*entry, "FI_PROVIDER=", 12) == 0)
            append(list, room, " ", *entry);
}

static int count_hosts(weft_team *team)
{
    weft_team *host = NULL;
    int hosts;

    must_all(team, weft_team_split(team, WEFT_COLOR_HOST, 0, &host));
    hosts = (int)team_sum(team, weft_team_rank(host) == 0);
    must(weft_team_free(host));
    return hosts;
}

void machine_survey(weft_team *team, struct machine *machine)
{
    struct window window;
    char text[MACHINE_TEXT] = "";
    time_t now = time(NULL);
    struct tm utc;

    *machine = (struct machine){.ranks = weft_team_size(team), .hosts = count_hosts(team)};
    window_open(&window, team, FLAVOR_ALLOCATE, 64, NULL);
    machine->forces_paths = window_hint(&window, "weft_path") != NULL;
    list_distinct(team, window_hint(&window, "weft_provider"), machine->provider);
    list_distinct(team, window_hint(&window, "weft_nic"), machine->nic);
    list_distinct(team, window_hint(&window, "weft_libfabric"), machine->libfabric);
    window_close(&window);
    machine->no_fabric = strcmp(machine->provider, "none") == 0;
    if (machine->no_fabric) {
        snprintf(machine->provider, sizeof machine->provider, "shared memory");
        *machine->nic = *machine->libfabric = '\0';
    }

#ifdef BENCH_ON_MPI
    snprintf(machine->library, sizeof machine->library, "%.200s%s", mpi_library(),
             machine->forces_paths ? " with Weft" : "");
    machine->notifies = machine->forces_paths && mpi_find_notify();
#else
    machine->notifies = true;
    snprintf(machine->library, sizeof machine->library, "Weft %s", weft_version());
#endif
    gethostname(text, sizeof text - 1);
    list_distinct(team, text, machine->host);
    describe_binding(text, sizeof text);
    list_distinct(team, text, machine->binding);
    list_settings(machine->settings, sizeof machine->settings);
    strftime(machine->date, sizeof machine->date, "%FT%TZ", gmtime_r(&now, &utc));
}
