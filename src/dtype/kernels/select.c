/* Choosing kernels: by instruction set, and by operation and element. */
#include "base/settings.h"
#include "dtype/kernels/kernels.h"

static const struct wf_isa *best_isa(void)
{
    static const struct wf_isa portable = {"portable", &wf_copy_portable, &wf_reducers_portable,
                                           NULL};
#ifdef __x86_64__
    static const struct wf_isa avx2 = {"avx2", &wf_copy_avx2, &wf_reducers_avx2, NULL};
    static const struct wf_isa avx512 = {"avx512", &wf_copy_avx512, &wf_reducers_avx512, NULL};
    static const struct wf_isa vbmi = {"avx512", &wf_copy_avx512, &wf_reducers_avx512,
                                       wf_shuffle_avx512};
    int64_t allowed = wf_settings()->simd;

    __builtin_cpu_init();
    if (allowed <= WF_SIMD_AVX512 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx512vbmi") ? &vbmi : &avx512;
    if (allowed <= WF_SIMD_AVX2 && __builtin_cpu_supports("avx2"))
        return &avx2;
#endif
    return &portable;
}

_Atomic(const struct wf_isa *) wf_isa_chosen;

const struct wf_isa *wf_isa_choose(void)
{
    const struct wf_isa *isa = best_isa();

    atomic_store_explicit(&wf_isa_chosen, isa, memory_order_relaxed);
    return isa;
}

const struct wf_mover *wf_mover(enum weft_op op, unsigned basic)
{
    const struct wf_mover *mover;

    if (op == WEFT_OP_REPLACE)
        return wf_copying();
    if ((unsigned)op >= WF_OP_COUNT || basic >= WF_BASIC_COUNT)
        return NULL;
    mover = &(*wf_isa()->reducers)[basic][op];
    if (!mover->run)
        mover = &wf_reducers_scalar[basic][op];
    return mover->run ? mover : NULL;
}

static void leave_alone(void *to, const void *from, int64_t bytes)
{
    (void)to;
    (void)from;
    (void)bytes;
}

wf_reduce_fn *wf_reducer(enum weft_op op, unsigned basic)
{
    const struct wf_mover *mover = wf_mover(op, basic);

    if (mover)
        return mover->run;
    return op == WEFT_OP_NO_OP || (basic == WF_BASIC_NONE && (unsigned)op < WF_OP_COUNT)
               ? leave_alone
               : NULL;
}

bool wf_op_applies(enum weft_op op, unsigned basic)
{
    return wf_reducer(op, basic) != NULL;
}

bool wf_basic_swappable(unsigned basic)
{
    return basic <= WEFT_BASIC_UINT64 ||
           (basic >= WEFT_BASIC_LOGICAL1 && basic <= WEFT_BASIC_LOGICAL8);
}

const char *wf_op_name(enum weft_op op)
{
    static const char *const names[WF_OP_COUNT] = {"replace", "no_op", "sum",    "prod",  "min",
                                                   "max",     "land",  "lor",    "lxor",  "band",
                                                   "bor",     "bxor",  "minloc", "maxloc"};

    return (unsigned)op < WF_OP_COUNT ? names[op] : "unknown";
}
