check_PROGRAMS += tests/locks/costs tests/locks/crossing tests/locks/fairness tests/locks/leases
TESTS += tests/locks/locks.test

check_PROGRAMS += tests/locks/modes
TESTS += tests/locks/modes
tests_locks_modes_LDADD = libweft_core.la
