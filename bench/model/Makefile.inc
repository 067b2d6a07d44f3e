noinst_PROGRAMS += bench/model/model
bench_model_model_SOURCES = bench/model/main.c bench/model/lowering.c bench/model/lowering.h \
	tools/shapes.c
bench_model_model_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(top_srcdir)/tools
bench_model_model_LDADD = libweft_core.la -lm
