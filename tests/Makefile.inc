EXTRA_DIST += tests/support/hosts tests/support/launch tests/support/loopback.sh
