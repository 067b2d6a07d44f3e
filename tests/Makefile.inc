TEST_EXTENSIONS = .test .setup
AM_TESTS_ENVIRONMENT = export BUILD='$(abs_top_builddir)';

EXTRA_DIST += tests/support/hosts tests/support/launch tests/support/loopback.sh \
	tests/support/steps.sh
