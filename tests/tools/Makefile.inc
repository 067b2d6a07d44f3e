check_LTLIBRARIES += tests/tools/faults.la
tests_tools_faults_la_CFLAGS = $(AM_CFLAGS) -fvisibility=default
tests_tools_faults_la_LIBADD = -ldl
tests_tools_faults_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere

TESTS += tests/tools/bench.sh tests/tools/diff.sh tests/tools/info.sh tests/tools/plot.sh \
	tests/tools/validate.sh
