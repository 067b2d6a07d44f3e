libweft_core_la_SOURCES += \
	src/ofi/atomic.c \
	src/ofi/buffers.c \
	src/ofi/endpoint.c src/ofi/endpoint.h \
	src/ofi/limits.c \
	src/ofi/memory.c \
	src/ofi/messages.c \
	src/ofi/ofi.h \
	src/ofi/post.c \
	src/ofi/queue.c \
	src/ofi/rma.c
