libweft_core_la_SOURCES += \
	src/ofi/credentials.c src/ofi/credentials.h \
	src/ofi/nic.c src/ofi/nic.h \
	src/ofi/provider.c src/ofi/provider.h \
	src/ofi/provider_facts.c src/ofi/provider_facts.h \
	src/ofi/provider_host.c src/ofi/provider_host.h \
	src/ofi/provider_order.c src/ofi/provider_order.h \
	src/ofi/quirks.c
