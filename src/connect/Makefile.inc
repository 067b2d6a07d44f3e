connect_sources = \
	src/connect/budget.c \
	src/connect/closing.c \
	src/connect/connect.h \
	src/connect/opening.c \
	src/connect/receives.h \
	src/connect/table.c src/connect/table.h
libweft_core_la_SOURCES += $(connect_sources)
