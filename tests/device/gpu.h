/* A GPU as a program uses it, through the library that TEST_GPU names: a stand-in or a real one. */
#ifndef TESTS_DEVICE_GPU_H
#define TESTS_DEVICE_GPU_H

#include "standin.h"

/* Ends the process if the library lacks the function, or if that fails. */
#define GPU_FUNCTION(name) ((__typeof__(name) *)gpu_function(#name))
#define GPU(name, ...) gpu_check(GPU_FUNCTION(name)(__VA_ARGS__), #name)

void (*gpu_function(const char *name))(void);
void gpu_check(int code, const char *call);

/* The first loads the library, as a GPU program does at its first use. The second starts it too. */
void gpu_load(void);
void gpu_start(void);

bool gpu_is_cuda(void);

/* With a copy of `bytes`. */
void *gpu_new(enum memory memory, const void *bytes, size_t size);
void gpu_read(enum memory memory, const void *start, void *bytes, size_t size);
void gpu_free(enum memory memory, void *start);

/* One of the stand-in's counters; always 0 with a real driver. */
long gpu_count(const char *name);

#endif
