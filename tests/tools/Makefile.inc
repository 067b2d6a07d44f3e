check_LTLIBRARIES += tests/tools/faults.la
tests_tools_faults_la_CFLAGS = $(AM_CFLAGS) -fvisibility=default
tests_tools_faults_la_LIBADD = -ldl
tests_tools_faults_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere

TOOLS_TESTS = tests/tools/bench.sh tests/tools/info.sh tests/tools/plot.sh tests/tools/validate.sh
TESTS += $(TOOLS_TESTS)
EXTRA_DIST += $(TOOLS_TESTS) tests/tools/common.sh tests/tools/outside.c tests/tools/slurm \
	tests/tools/compare.suite tests/tools/debian.suite tests/tools/install.suite \
	tests/tools/launchers.suite
