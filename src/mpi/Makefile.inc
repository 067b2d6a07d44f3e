# Compiled once for each MPI, with that MPI's host.h.
MPI_IMPORT_SOURCES = src/mpi/basic.c src/mpi/basic.h src/mpi/construct.c src/mpi/construct.h \
	src/mpi/content.c src/mpi/content.h src/mpi/error.c src/mpi/error.h src/mpi/handles.c \
	src/mpi/import.c src/mpi/import.h src/mpi/table.c src/mpi/table.h
MPI_SHARED_SOURCES = $(MPI_IMPORT_SOURCES) src/mpi/communicators.c src/mpi/communicators.h \
	src/mpi/nodes.c src/mpi/nodes.h \
	src/mpi/bounds.h src/mpi/creation.c src/mpi/creation.h \
	src/mpi/entries.h src/mpi/gpu.c src/mpi/gpu.h src/mpi/interfaces.c src/mpi/interfaces.h \
	src/mpi/notify.c src/mpi/notify.h src/mpi/transfer.h src/mpi/waiting.c \
	src/mpi/waiting.h src/mpi/window.c src/mpi/window.h
MPI_SHARED_CPPFLAGS = $(PUBLIC_CPPFLAGS) -iquote $(top_srcdir)/src/mpi
OSC_CPPFLAGS = $(MPI_SHARED_CPPFLAGS) -iquote $(top_srcdir)/src/mpi/ompi $(OPENMPI_CPPFLAGS)

# The PMPI layer, compiled once for each ABI.
MPI_HOSTS_SOURCES = src/mpi/run/hosts.c src/mpi/run/hosts.h
PMPI_IMPORT_SOURCES = $(MPI_HOSTS_SOURCES) src/mpi/entries.h src/mpi/pmpi/host.h \
	src/mpi/pmpi/parts.h src/mpi/pmpi/pmpi.c src/mpi/pmpi/pmpi.h src/mpi/pmpi/types.c
PMPI_SOURCES = $(MPI_SHARED_SOURCES) $(PMPI_IMPORT_SOURCES) src/mpi/pmpi/create.c \
	src/mpi/pmpi/info.c src/mpi/pmpi/intel.c src/mpi/pmpi/progress.c src/mpi/pmpi/query.c \
	src/mpi/pmpi/request.c src/mpi/pmpi/rma.c src/mpi/pmpi/spawn.c src/mpi/pmpi/sync.c
PMPI_CPPFLAGS = $(MPI_SHARED_CPPFLAGS) -iquote $(top_srcdir)/src/mpi/pmpi
PMPI_MPICH_CPPFLAGS = $(PMPI_CPPFLAGS) -DWF_ABI_HEADER='"abi/mpich.h"' $(MPICH_CPPFLAGS)
PMPI_OPENMPI_CPPFLAGS = $(PMPI_CPPFLAGS) -DWF_ABI_HEADER='"abi/openmpi.h"' $(OPENMPI_CPPFLAGS)
# Their interface is MPI's, so they have no version of their own.
PMPI_LDFLAGS = -avoid-version -shared -Wl,-z,nodelete

componentdir = $(libdir)/openmpi

if HAVE_OSC
component_LTLIBRARIES = src/mpi/ompi/mca_osc_weft.la
src_mpi_ompi_mca_osc_weft_la_SOURCES = $(MPI_SHARED_SOURCES) src/mpi/ompi/component.c \
	src/mpi/ompi/fallback.c \
	src/mpi/ompi/host.h src/mpi/ompi/info.c src/mpi/ompi/module.c src/mpi/ompi/osc.h \
	src/mpi/ompi/counters.c src/mpi/ompi/internals.h src/mpi/ompi/request.c src/mpi/ompi/types.c
src_mpi_ompi_mca_osc_weft_la_CPPFLAGS = $(OSC_CPPFLAGS)
src_mpi_ompi_mca_osc_weft_la_LIBADD = libweft.la $(OPENMPI_LIBS) -ldl
# nodelete: datatypes that outlive the component still have its attribute callback.
src_mpi_ompi_mca_osc_weft_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,nodelete
# libtool relinks against the installed libweft, and automake does not order installs.
install_component = install-componentLTLIBRARIES
$(install_component): install-libLTLIBRARIES

lib_LTLIBRARIES += src/mpi/libweft-hints.la
src_mpi_libweft_hints_la_SOURCES = $(MPI_HOSTS_SOURCES) src/mpi/run/hints.c src/mpi/run/sanitizer.c
src_mpi_libweft_hints_la_CPPFLAGS = $(MPI_SHARED_CPPFLAGS)
src_mpi_libweft_hints_la_LIBADD = -ldl
src_mpi_libweft_hints_la_LDFLAGS = $(PMPI_LDFLAGS)
endif

if HAVE_MPICH
lib_LTLIBRARIES += src/mpi/libweft-mpich.la
src_mpi_libweft_mpich_la_SOURCES = $(PMPI_SOURCES) src/mpi/pmpi/abi/mpich.h src/mpi/run/sanitizer.c
src_mpi_libweft_mpich_la_CPPFLAGS = $(PMPI_MPICH_CPPFLAGS)
src_mpi_libweft_mpich_la_LIBADD = libweft.la -ldl
src_mpi_libweft_mpich_la_LDFLAGS = $(PMPI_LDFLAGS)
endif

if HAVE_OPENMPI
lib_LTLIBRARIES += src/mpi/libweft-openmpi.la
src_mpi_libweft_openmpi_la_SOURCES = $(PMPI_SOURCES) src/mpi/pmpi/abi/openmpi.h
src_mpi_libweft_openmpi_la_CPPFLAGS = $(PMPI_OPENMPI_CPPFLAGS)
src_mpi_libweft_openmpi_la_LIBADD = libweft.la -ldl
src_mpi_libweft_openmpi_la_LDFLAGS = $(PMPI_LDFLAGS)
endif

lib_LTLIBRARIES += src/mpi/libweft-abi.la
src_mpi_libweft_abi_la_SOURCES = $(PMPI_SOURCES) src/mpi/pmpi/abi/standard.h
src_mpi_libweft_abi_la_CPPFLAGS = $(PMPI_CPPFLAGS) -DWF_ABI_HEADER='"abi/standard.h"'
src_mpi_libweft_abi_la_LIBADD = libweft.la -ldl
src_mpi_libweft_abi_la_LDFLAGS = $(PMPI_LDFLAGS)

lib_LTLIBRARIES += src/mpi/libweft-mpi.la
src_mpi_libweft_mpi_la_SOURCES = $(MPI_HOSTS_SOURCES) src/mpi/entries.h src/mpi/run/sanitizer.c \
	src/mpi/run/switch.c
src_mpi_libweft_mpi_la_CPPFLAGS = $(MPI_SHARED_CPPFLAGS)
src_mpi_libweft_mpi_la_LIBADD = -ldl
src_mpi_libweft_mpi_la_LDFLAGS = $(PMPI_LDFLAGS)

lib_LTLIBRARIES += src/mpi/libweft-notify.la
src_mpi_libweft_notify_la_SOURCES = $(MPI_HOSTS_SOURCES) src/mpi/bounds.h src/mpi/entries.h \
	src/mpi/run/notify.c
src_mpi_libweft_notify_la_CPPFLAGS = $(MPI_SHARED_CPPFLAGS)
src_mpi_libweft_notify_la_LIBADD = -ldl
src_mpi_libweft_notify_la_LDFLAGS = -version-info 2:0:1 -no-undefined -shared
pkginclude_HEADERS += include/weft/mpi.h
pkgconfig_DATA += weft-mpi.pc

MPI_SEARCH_SOURCES = $(MPI_HOSTS_SOURCES) src/mpi/run/files.c
bin_PROGRAMS += src/mpi/weft-run
src_mpi_weft_run_SOURCES = $(MPI_SEARCH_SOURCES) src/mpi/run/weft-run.c
src_mpi_weft_run_CPPFLAGS = $(PUBLIC_CPPFLAGS) -DCOMPONENT_DIR='"$(componentdir)"' \
	-DLIBRARY_DIR='"$(libdir)"'
src_mpi_weft_run_LDADD = -ldl
# The folders are compiled in.
$(src_mpi_weft_run_OBJECTS): Makefile

dist_man_MANS += docs/man/weft-run.1 docs/man/weft_mpi.3
