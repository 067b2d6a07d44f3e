libweft_core_la_SOURCES += \
	src/dtype/build/array.c \
	src/dtype/build/basic.c \
	src/dtype/build/blocklist.c \
	src/dtype/build/elements.c \
	src/dtype/build/elements.h \
	src/dtype/build/irregular.c \
	src/dtype/build/regular.c \
	src/dtype/build/shape.c \
	src/dtype/build/type.c \
	src/dtype/dtype.h \
	src/dtype/kernels/copy_avx2.c \
	src/dtype/kernels/copy_avx512.c \
	src/dtype/kernels/copy_portable.c \
	src/dtype/kernels/copy_template.h \
	src/dtype/kernels/kernels.h \
	src/dtype/kernels/list_loop.h \
	src/dtype/kernels/reduce_avx2.c \
	src/dtype/kernels/reduce_avx512.c \
	src/dtype/kernels/reduce_loops.h \
	src/dtype/kernels/reduce_portable.c \
	src/dtype/kernels/reduce_scalar.c \
	src/dtype/kernels/reduce_template.h \
	src/dtype/kernels/select.c \
	src/dtype/kernels/shuffle.c \
	src/dtype/kernels/struct_copy.c \
	src/dtype/kernels/struct_copy.h \
	src/dtype/kernels/struct_loops.c \
	src/dtype/texture.h \
	src/dtype/layout.h \
	src/dtype/text/describe.c \
	src/dtype/text/format.c \
	src/dtype/text/parse.c \
	src/dtype/text/scan.c \
	src/dtype/text/scan.h \
	src/dtype/text/syntax.c \
	src/dtype/text/syntax.h \
	src/dtype/text/wire.h \
	src/dtype/text/wire_read.c \
	src/dtype/text/wire_write.c \
	src/dtype/walk/choose.c \
	src/dtype/walk/pieces.c \
	src/dtype/walk/compare.c \
	src/dtype/walk/fields.c \
	src/dtype/walk/iovec.c \
	src/dtype/walk/matched.c \
	src/dtype/walk/mismatched.c \
	src/dtype/walk/stream.c \
	src/dtype/walk/tiles.c \
	src/dtype/walk/transfer.c \
	src/dtype/walk/walk.c \
	src/dtype/walk/walk.h

dist_man_MANS += docs/man/weft-layout.7 docs/man/weft_pack.3 docs/man/weft_type_commit.3 \
	docs/man/weft_type_vector.3
