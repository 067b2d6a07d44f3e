#ifndef STRICT_WORKLOAD_H
#define STRICT_WORKLOAD_H

/*
 * One rank's part in a short use of every window flavour, kind of epoch and path, with all data
 * checked. A call that lacks memory is made once more; any other error ends the job.
 */
void workload(void);

#endif
