# It sees the library as any user's program does. It borrows the parsers of sizes and lists, and
# weft-info's named shapes.
bin_PROGRAMS += bench/weft-bench
bench_weft_bench_SOURCES = src/base/text.c tools/shapes.c \
	bench/check.c bench/check.h \
	bench/commands.h \
	bench/exposure.c bench/exposure.h \
	bench/figure.c bench/figure.h \
	bench/hand.c bench/hand.h \
	bench/job.h \
	bench/layout.c bench/layout.h \
	bench/machine.c bench/machine.h \
	bench/main.c \
	bench/measure.c bench/measure.h \
	bench/options.c bench/options.h \
	bench/pattern.c bench/pattern.h \
	bench/plot.c \
	bench/presets.c bench/presets.h \
	bench/progress.c bench/progress.h \
	bench/promises.c bench/promises.h \
	bench/reader.c bench/reader.h \
	bench/row.c bench/row.h \
	bench/run.c \
	bench/step.c bench/step.h \
	bench/table.c bench/table.h \
	bench/trial.c bench/trial.h \
	bench/tune.c \
	bench/validate.c \
	bench/variants.c bench/variants.h \
	bench/world.c bench/world.h \
	bench/writer.c bench/writer.h
bench_weft_bench_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(top_srcdir)/src -iquote $(top_srcdir)/tools
bench_weft_bench_LDADD = libweft.la -lm

dist_doc_DATA += bench/weft-bench.sbatch
dist_man_MANS += docs/man/weft-bench.1
