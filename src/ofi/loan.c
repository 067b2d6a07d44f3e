#include "ofi/loan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool wf_loan_set(struct wf_loan *loan, const char *name, const char *value)
{
    const char *before = getenv(name);
    char *saved = before ? strdup(before) : NULL;

    if ((before && !saved) || setenv(name, value, 1) != 0) {
        free(saved);
        return false;
    }
    loan->names[loan->count] = name;
    loan->before[loan->count++] = saved;
    return true;
}

void wf_loan_suggest(struct wf_loan *loan, const char *name, long long value)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%lld", value);
    if (!getenv(name))
        wf_loan_set(loan, name, digits);
}

void wf_loan_end(struct wf_loan *loan)
{
    while (loan->count) {
        char *before = loan->before[--loan->count];

        if (before)
            setenv(loan->names[loan->count], before, 1);
        else
            unsetenv(loan->names[loan->count]);
        free(before);
    }
}
