# The layer, for LD_PRELOAD. Without -rpath libtool would not make it a shared object.
check_LTLIBRARIES += tests/strict/strict.la
tests_strict_strict_la_SOURCES = tests/strict/layer/atomic.c tests/strict/layer/calls.c \
	tests/strict/layer/credentials.c tests/strict/layer/domain.c tests/strict/layer/endpoint.c \
	tests/strict/layer/guard.c tests/strict/layer/info.c tests/strict/layer/memory.c \
	tests/strict/layer/nic.c tests/strict/layer/operation.c tests/strict/layer/options.c \
	tests/strict/layer/origin.c tests/strict/layer/profile.c tests/strict/layer/profile.h \
	tests/strict/layer/queue.c tests/strict/layer/strict.h tests/strict/layer/target.c \
	tests/strict/layer/wire.c
tests_strict_strict_la_LDFLAGS = -module -avoid-version -rpath $(libdir)
tests_strict_strict_la_LIBADD = -ldl

check_PROGRAMS += tests/strict/breaches tests/strict/behaviour
tests_strict_breaches_SOURCES = tests/strict/breaches.c tests/strict/rig.c tests/strict/rig.h
tests_strict_breaches_LDADD = $(FABRIC_LIBS)
tests_strict_behaviour_SOURCES = tests/strict/behaviour.c tests/strict/rig.c tests/strict/rig.h
tests_strict_behaviour_LDADD = $(FABRIC_LIBS)

TESTS += tests/strict/layer.sh
EXTRA_DIST += tests/strict/.clang-format tests/strict/layer.sh tests/strict/under
