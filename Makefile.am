ACLOCAL_AMFLAGS = -I m4

DEPENDENCY_CPPFLAGS = $(FABRIC_CFLAGS) $(HWLOC_CFLAGS) $(PMIX_CFLAGS)
PUBLIC_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir)/include
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(top_srcdir)/src $(DEPENDENCY_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(TUNING_CFLAGS) $(WARNING_CFLAGS)

# Each folder's Makefile.inc adds to these.
bin_PROGRAMS =
bin_SCRIPTS =
noinst_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
dist_doc_DATA =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
TESTS =
EXTRA_DIST =

include_HEADERS = include/weft.h
pkginclude_HEADERS = include/weft/error.h include/weft/notify.h include/weft/observe.h \
	include/weft/rma.h include/weft/team.h include/weft/type.h include/weft/window.h
pkgconfig_DATA = weft.pc

# The library with its internals in reach, for unit tests and weft-info.
noinst_LTLIBRARIES = libweft_core.la
libweft_core_la_SOURCES =
libweft_core_la_LDFLAGS = $(FABRIC_RUNPATH)
libweft_core_la_LIBADD = -ldl -lm $(HWLOC_LIBS) $(PMIX_LIBS)

lib_LTLIBRARIES = libweft.la
libweft_la_SOURCES =
libweft_la_LIBADD = libweft_core.la
libweft_la_LDFLAGS = -version-info 3:0:2 -no-undefined \
	-Wl,--version-script=$(top_srcdir)/src/libweft.map -Wl,-z,nodelete -Wl,-Bsymbolic-functions
EXTRA_libweft_la_DEPENDENCIES = src/libweft.map

include src/base/Makefile.inc
include src/dtype/Makefile.inc
include src/boot/Makefile.inc
include src/mem/Makefile.inc
include src/connect/Makefile.inc
include src/ofi/Makefile.inc
include src/shm/Makefile.inc
include src/link/Makefile.inc
include src/win/Makefile.inc
include src/process/Makefile.inc
include src/mpi/Makefile.inc
if BUILD_TOOLS
include src/profile/Makefile.inc
include tools/Makefile.inc
include bench/Makefile.inc
include tests/tools/Makefile.inc
include tests/profile/Makefile.inc
endif
include bench/floor/Makefile.inc
include bench/kernels/Makefile.inc
include bench/model/Makefile.inc
include examples/Makefile.inc
include docs/Makefile.inc
include tests/Makefile.inc
include tests/dtype/Makefile.inc
include tests/ofi/Makefile.inc
include tests/plan/Makefile.inc
include tests/strict/Makefile.inc
include tests/device/Makefile.inc
include tests/diagnostics/Makefile.inc
include tests/liveness/Makefile.inc
include tests/locks/Makefile.inc
include tests/process/Makefile.inc
include tests/protocol/Makefile.inc
include tests/sanitizers/Makefile.inc
include tests/scale/Makefile.inc
include tests/shm/Makefile.inc
include tests/mpi/Makefile.inc
include tests/rma/Makefile.inc
include tests/sim/Makefile.inc
include packaging/Makefile.inc
