/* Busy waiting that gives the core away before long, since ranks may outnumber cores. */
#ifndef WF_BASE_SPIN_H
#define WF_BASE_SPIN_H

#include <sched.h>

static inline void wf_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Compilers lock the top of the stack instead, which stalls the return that follows. */
static inline void wf_full_fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lock addl $0, -64(%%rsp)" ::: "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

enum { WF_SPINS_BEFORE_YIELD = 64 };

/* One turn of a wait for a short critical section. *spins starts at 0. */
static inline void wf_spin(unsigned *spins)
{
    if (++*spins < WF_SPINS_BEFORE_YIELD)
        wf_pause();
    else
        sched_yield();
}

#endif
