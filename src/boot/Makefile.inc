libweft_core_la_SOURCES += src/boot/boot.h src/boot/host.c src/boot/pmix.c
