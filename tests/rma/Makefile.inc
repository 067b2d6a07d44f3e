# Multi-rank tests of the native API. tests/rma/list gives each topic's ranks.
check_LTLIBRARIES += tests/rma/libsupport.la
tests_rma_libsupport_la_SOURCES = \
	tests/rma/element.c tests/rma/element.h \
	tests/rma/shape.c tests/rma/shape.h \
	tests/rma/support.c tests/rma/support.h
RMA_TEST_LIBS = tests/rma/libsupport.la libweft.la

check_PROGRAMS += tests/support/forbid-cma

check_PROGRAMS += tests/rma/active
tests_rma_active_LDADD = $(RMA_TEST_LIBS)
tests_rma_active_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/atomics
tests_rma_atomics_LDADD = $(RMA_TEST_LIBS)
tests_rma_atomics_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/creation
tests_rma_creation_LDADD = $(RMA_TEST_LIBS)
tests_rma_creation_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/dynamic
tests_rma_dynamic_LDADD = $(RMA_TEST_LIBS)
tests_rma_dynamic_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/misuse
tests_rma_misuse_LDADD = $(RMA_TEST_LIBS)
tests_rma_misuse_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/model
tests_rma_model_LDADD = $(RMA_TEST_LIBS)
tests_rma_model_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/passive
tests_rma_passive_LDADD = $(RMA_TEST_LIBS)
tests_rma_passive_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/probe
tests_rma_probe_LDADD = $(RMA_TEST_LIBS)
tests_rma_probe_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/progress
tests_rma_progress_LDADD = $(RMA_TEST_LIBS)
tests_rma_progress_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/reduce
tests_rma_reduce_LDADD = $(RMA_TEST_LIBS)
tests_rma_reduce_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/refused
tests_rma_refused_LDADD = $(RMA_TEST_LIBS)
tests_rma_refused_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/requests
tests_rma_requests_LDADD = $(RMA_TEST_LIBS)
tests_rma_requests_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/shared
tests_rma_shared_LDADD = $(RMA_TEST_LIBS)
tests_rma_shared_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/teams
tests_rma_teams_LDADD = $(RMA_TEST_LIBS)
tests_rma_teams_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/threads
tests_rma_threads_LDADD = $(RMA_TEST_LIBS)
tests_rma_threads_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/transfer
tests_rma_transfer_LDADD = $(RMA_TEST_LIBS)
tests_rma_transfer_LDFLAGS = -no-install

check_PROGRAMS += tests/rma/windows
tests_rma_windows_LDADD = $(RMA_TEST_LIBS)
tests_rma_windows_LDFLAGS = -no-install

# These are not files, but arguments for tests/rma/run.
RMA_SETUPS = tests/rma/host.setup tests/rma/fabric.setup tests/rma/iovec.setup \
	tests/rma/bounce.setup tests/rma/assisted.setup tests/rma/tight.setup tests/rma/rings.setup \
	tests/rma/sealed.setup tests/rma/manual.setup tests/rma/polled.setup tests/rma/nic.setup \
	tests/rma/hosts.setup tests/rma/alone.setup
$(RMA_SETUPS): ;
SETUP_LOG_COMPILER = $(top_srcdir)/tests/rma/run

TESTS += $(RMA_SETUPS) tests/rma/paths.test tests/rma/startup.test
EXTRA_DIST += tests/rma/list tests/rma/run tests/rma/paths.test tests/rma/startup.test
