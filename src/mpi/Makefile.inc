# Compiled once for each MPI, with that MPI's host.h.
MPI_IMPORT_SOURCES = src/mpi/basic.c src/mpi/basic.h src/mpi/construct.c src/mpi/construct.h \
	src/mpi/content.c src/mpi/content.h src/mpi/error.c src/mpi/error.h src/mpi/import.c \
	src/mpi/import.h
MPI_SHARED_SOURCES = $(MPI_IMPORT_SOURCES) src/mpi/creation.c src/mpi/creation.h \
	src/mpi/transfer.h src/mpi/waiting.c src/mpi/waiting.h src/mpi/window.c src/mpi/window.h
MPI_SHARED_CPPFLAGS = $(PUBLIC_CPPFLAGS) -iquote $(top_srcdir)/src/mpi
OSC_CPPFLAGS = $(MPI_SHARED_CPPFLAGS) -iquote $(top_srcdir)/src/mpi/ompi $(OPENMPI_CPPFLAGS)
PMPI_CPPFLAGS = $(MPI_SHARED_CPPFLAGS) -iquote $(top_srcdir)/src/mpi/mpich $(MPICH_CPPFLAGS)

componentdir = $(libdir)/openmpi

if HAVE_OPENMPI
component_LTLIBRARIES = src/mpi/ompi/mca_osc_weft.la
src_mpi_ompi_mca_osc_weft_la_SOURCES = $(MPI_SHARED_SOURCES) src/mpi/ompi/component.c \
	src/mpi/ompi/host.h src/mpi/ompi/info.c src/mpi/ompi/module.c src/mpi/ompi/osc.h \
	src/mpi/ompi/counters.c src/mpi/ompi/internals.h src/mpi/ompi/request.c src/mpi/ompi/types.c
src_mpi_ompi_mca_osc_weft_la_CPPFLAGS = $(OSC_CPPFLAGS)
src_mpi_ompi_mca_osc_weft_la_LIBADD = libweft.la $(OPENMPI_LIBS)
# nodelete: datatypes that outlive the component still have its destructor.
src_mpi_ompi_mca_osc_weft_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,nodelete
# libtool relinks against the installed libweft, and automake does not order installs.
install_component = install-componentLTLIBRARIES
$(install_component): install-libLTLIBRARIES
endif

if HAVE_MPICH
lib_LTLIBRARIES += src/mpi/mpich/libweft-mpich.la
src_mpi_mpich_libweft_mpich_la_SOURCES = $(MPI_SHARED_SOURCES) src/mpi/mpich/create.c \
	src/mpi/mpich/host.h src/mpi/mpich/info.c src/mpi/mpich/parts.h src/mpi/mpich/pmpi.c \
	src/mpi/mpich/pmpi.h src/mpi/mpich/progress.c src/mpi/mpich/query.c src/mpi/mpich/request.c \
	src/mpi/mpich/rma.c src/mpi/mpich/sync.c src/mpi/mpich/table.c src/mpi/mpich/table.h \
	src/mpi/mpich/spawn.c src/mpi/mpich/types.c
src_mpi_mpich_libweft_mpich_la_CPPFLAGS = $(PMPI_CPPFLAGS)
src_mpi_mpich_libweft_mpich_la_LIBADD = libweft.la -ldl
# Its interface is MPICH's, so it has no version of its own.
src_mpi_mpich_libweft_mpich_la_LDFLAGS = -avoid-version -shared -Wl,-z,nodelete
endif

bin_PROGRAMS += src/mpi/weft-run
src_mpi_weft_run_SOURCES = src/mpi/weft-run.c
src_mpi_weft_run_CPPFLAGS = $(PUBLIC_CPPFLAGS) -DLDD='"$(LDD)"' \
	-DCOMPONENT_DIR='"$(componentdir)"' -DMPICH_LIBRARY_DIR='"$(libdir)"'
# The folders are compiled in.
$(src_mpi_weft_run_OBJECTS): Makefile

dist_man_MANS += docs/man/weft-run.1
