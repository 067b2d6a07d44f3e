# A second copy of the protocols, which can be preempted. It comes first on the linker's line, so
# only the rest is taken from libweft_core.
check_LIBRARIES = tests/sim/libpreemptible.a
tests_sim_libpreemptible_a_SOURCES = $(connect_sources) $(link_sources) $(win_sources) \
	src/base/mutex.c tests/sim/atomics.h
tests_sim_libpreemptible_a_CPPFLAGS = $(AM_CPPFLAGS) -DWF_DEBUG=1 \
	-include $(top_srcdir)/tests/sim/atomics.h
tests_sim_libpreemptible_a_CFLAGS = $(AM_CFLAGS) -fsanitize-coverage=trace-pc

check_PROGRAMS += tests/sim/simulate
tests_sim_simulate_SOURCES = \
	tests/sim/beacon.c \
	tests/sim/connection.c \
	tests/sim/death.c \
	tests/sim/endpoint.c tests/sim/endpoint.h \
	tests/sim/engine.c tests/sim/engine.h \
	tests/sim/epochs.c \
	tests/sim/fabric.c tests/sim/fabric.h \
	tests/sim/flood.c \
	tests/sim/handshake.c \
	tests/sim/idioms.c \
	tests/sim/job.c tests/sim/job.h \
	tests/sim/locks.c \
	tests/sim/mailbox.c tests/sim/mailbox.h \
	tests/sim/main.c \
	tests/sim/memory.c tests/sim/memory.h \
	tests/sim/nic.c tests/sim/nic.h \
	tests/sim/notifications.c \
	tests/sim/order.c \
	tests/sim/platform.c tests/sim/platform.h \
	tests/sim/preempt.c \
	tests/sim/process.c \
	tests/sim/programs.c tests/sim/programs.h \
	tests/sim/regions.c \
	tests/sim/roll_call.c \
	tests/sim/scene.c tests/sim/scene.h \
	tests/sim/seed.c \
	tests/sim/segment.c \
	tests/sim/succession.c \
	tests/sim/team.c \
	tests/sim/tickets.c \
	tests/sim/watchdog.c \
	tests/sim/wire.c \
	tests/strict/layer/profile.c
# Flags of its own give it an object of its own for the profiles, which the layer has too.
tests_sim_simulate_CFLAGS = $(AM_CFLAGS)
tests_sim_simulate_LDADD = tests/sim/libpreemptible.a tests/rma/libsupport.la libweft_core.la
# The library hashes the addresses of its basic types too, so those must not move.
tests_sim_simulate_LDFLAGS = -no-pie \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=strdup,--wrap=free \
	-Wl,--wrap=reallocarray,--wrap=mmap,--wrap=munmap \
	-Wl,--wrap=wf_error_set,--wrap=weft_last_error,--wrap=wf_log,--wrap=wf_fabric_version

TESTS += tests/sim/simulate.test
