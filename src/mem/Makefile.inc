libweft_core_la_SOURCES += src/mem/region.c src/mem/region.h
