noinst_PROGRAMS += bench/kernels/kernels
bench_kernels_kernels_SOURCES = bench/kernels/main.c bench/kernels/cases.c bench/kernels/cases.h
bench_kernels_kernels_LDADD = libweft_core.la -lm
