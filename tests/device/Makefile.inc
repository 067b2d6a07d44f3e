# Stand-in GPU drivers. -rpath makes them shared libraries, though they are never installed.
check_LTLIBRARIES += tests/device/libcuda.la tests/device/libamdhip64.la
STANDIN = tests/device/standin.c tests/device/standin.h
tests_device_libcuda_la_SOURCES = $(STANDIN) tests/device/cuda.c tests/device/cuda.h
tests_device_libcuda_la_LDFLAGS = -shared -rpath $(libdir) -version-info 1
tests_device_libamdhip64_la_SOURCES = $(STANDIN) tests/device/hip.c tests/device/hip.h
tests_device_libamdhip64_la_LDFLAGS = -shared -rpath $(libdir) -version-info 6

check_PROGRAMS += tests/device/buffers tests/device/contract
GPU_USER = tests/device/gpu.c tests/device/gpu.h
tests_device_buffers_SOURCES = tests/device/buffers.c $(GPU_USER)
tests_device_contract_SOURCES = tests/device/contract.c $(GPU_USER)

TESTS += tests/device/device.test

DEVICE_WINDOWS = tests/device/windows.c $(GPU_USER) tests/mpi/check.c tests/mpi/rma/support.c

if HAVE_OPENMPI
check_PROGRAMS += tests/device/windows-openmpi
tests_device_windows_openmpi_SOURCES = $(DEVICE_WINDOWS)
tests_device_windows_openmpi_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(OPENMPI_CPPFLAGS)
tests_device_windows_openmpi_LDADD = $(OPENMPI_LIBS) -ldl
endif

if HAVE_MPICH
check_PROGRAMS += tests/device/windows-mpich
tests_device_windows_mpich_SOURCES = $(DEVICE_WINDOWS)
tests_device_windows_mpich_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(MPICH_CPPFLAGS)
tests_device_windows_mpich_LDADD = $(MPICH_LIBS) -ldl
endif
