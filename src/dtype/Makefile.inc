libweft_core_la_SOURCES += src/dtype/dtype.h
