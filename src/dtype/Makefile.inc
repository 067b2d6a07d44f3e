libweft_core_la_SOURCES += \
	src/dtype/array.c \
	src/dtype/basic.c \
	src/dtype/compare.c \
	src/dtype/copy_avx2.c \
	src/dtype/copy_avx512.c \
	src/dtype/copy_portable.c \
	src/dtype/copy_template.h \
	src/dtype/describe.c \
	src/dtype/dtype.h \
	src/dtype/elements.c \
	src/dtype/elements.h \
	src/dtype/fields.c \
	src/dtype/irregular.c \
	src/dtype/kernels.c \
	src/dtype/kernels.h \
	src/dtype/layout.h \
	src/dtype/list.c \
	src/dtype/lower.c \
	src/dtype/moves.c \
	src/dtype/pair.c \
	src/dtype/parse.c \
	src/dtype/passes.c \
	src/dtype/passes.h \
	src/dtype/pattern.c \
	src/dtype/period.c \
	src/dtype/plan.c \
	src/dtype/reduce_avx2.c \
	src/dtype/reduce_avx512.c \
	src/dtype/reduce_loops.h \
	src/dtype/reduce_portable.c \
	src/dtype/reduce_scalar.c \
	src/dtype/reduce_template.h \
	src/dtype/regular.c \
	src/dtype/scan.c \
	src/dtype/scan.h \
	src/dtype/shape.c \
	src/dtype/stream.c \
	src/dtype/syntax.c \
	src/dtype/syntax.h \
	src/dtype/tiles.c \
	src/dtype/transfer.c \
	src/dtype/type.c \
	src/dtype/unlike.c \
	src/dtype/walk.c \
	src/dtype/walk.h \
	src/dtype/wire.h \
	src/dtype/wire_read.c \
	src/dtype/wire_write.c

dist_man_MANS += docs/man/weft-layout.7 docs/man/weft_pack.3 docs/man/weft_type_commit.3 \
	docs/man/weft_type_vector.3
