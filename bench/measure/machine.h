/* What a run is recorded with: the library, the fabric and where the ranks are. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include <stdbool.h>
#include <weft.h>

enum { MACHINE_TEXT = 256 };

/* Lists hold each distinct value once, in rank order, and end in "..." if cut. */
struct machine {
    int ranks, hosts;
    bool forces_paths; /* windows take the hint weft_path */
    bool notifies;     /* there are notified transfers */
    bool no_fabric;    /* Weft reaches every rank through shared memory */
    char library[MACHINE_TEXT], libfabric[MACHINE_TEXT], provider[MACHINE_TEXT];
    char nic[MACHINE_TEXT], binding[MACHINE_TEXT], host[MACHINE_TEXT];
    char settings[2 * MACHINE_TEXT], date[32];
};

#ifdef BENCH_ON_MPI
const char *mpi_library(void);
bool mpi_find_notify(void);
extern bool mpi_needs_threads; /* which slow some MPIs down, so only one test asks for them */
#endif

/* Collective. */
void machine_survey(weft_team *team, struct machine *machine);

#endif
