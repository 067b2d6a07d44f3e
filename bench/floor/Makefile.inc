# Users build these with their own mpicc. They are compiled here only to be checked.
if HAVE_OPENMPI
check_LTLIBRARIES += bench/floor/libfloor.la
bench_floor_libfloor_la_SOURCES = bench/floor/bare.c bench/floor/fabric.c bench/floor/sockets.c \
	bench/floor/steps.c bench/floor/steps.h
bench_floor_libfloor_la_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(OPENMPI_CPPFLAGS) $(FABRIC_CFLAGS)
endif
