/*
 * Variables that a provider takes only from the environment. They are set while Weft opens its
 * endpoint and then put back, so that a host MPI's domains and the program's children keep theirs.
 */
#ifndef WF_OFI_LOAN_H
#define WF_OFI_LOAN_H

#include <stdbool.h>
#include <stddef.h>

enum { WF_LOAN_MAX = 4 };

/* All zero is an empty one. */
struct wf_loan {
    const char *names[WF_LOAN_MAX];
    char *before[WF_LOAN_MAX];
    size_t count;
};

/* False if memory is out. */
bool wf_loan_set(struct wf_loan *loan, const char *name, const char *value);

/* The same for a matter of tuning, on which a value of the user's stands. */
void wf_loan_suggest(struct wf_loan *loan, const char *name, long long value);
void wf_loan_end(struct wf_loan *loan);

#endif
