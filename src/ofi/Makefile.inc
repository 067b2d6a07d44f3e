libweft_core_la_SOURCES += \
	src/ofi/addresses.c \
	src/ofi/atomic.c src/ofi/atomic.h \
	src/ofi/atomic_trial.c \
	src/ofi/beacon.c \
	src/ofi/connections.c src/ofi/connections.h \
	src/ofi/costs.c src/ofi/costs.h \
	src/ofi/credentials.c src/ofi/credentials.h \
	src/ofi/domain.c src/ofi/domain.h \
	src/ofi/endpoint.c src/ofi/endpoint.h \
	src/ofi/failure.c \
	src/ofi/fork.c src/ofi/fork.h \
	src/ofi/handshake.c src/ofi/handshake.h \
	src/ofi/library.c src/ofi/library.h \
	src/ofi/memory.c \
	src/ofi/messages.c \
	src/ofi/nic.c src/ofi/nic.h \
	src/ofi/offers.c src/ofi/offers.h \
	src/ofi/ofi.h \
	src/ofi/post.c \
	src/ofi/prepare.c \
	src/ofi/provider.c src/ofi/provider.h \
	src/ofi/provider_facts.c src/ofi/provider_facts.h \
	src/ofi/provider_host.c src/ofi/provider_host.h \
	src/ofi/provider_order.c src/ofi/provider_order.h \
	src/ofi/queue.c \
	src/ofi/quirks.c \
	src/ofi/rma.c \
	src/ofi/stream.c \
	src/ofi/traits.c \
	src/ofi/tx_queue.c
