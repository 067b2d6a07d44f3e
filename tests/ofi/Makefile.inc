check_PROGRAMS += tests/ofi/loading tests/ofi/signals
TESTS += tests/ofi/loading tests/ofi/signals tests/ofi/variables.test
tests_ofi_loading_LDADD = libweft_core.la
tests_ofi_signals_LDADD = libweft_core.la

check_PROGRAMS += tests/ofi/budget tests/ofi/given_up tests/ofi/route
TESTS += tests/ofi/budget.test tests/ofi/route.test

if HAVE_CMOCKA
check_PROGRAMS += tests/ofi/choice tests/ofi/nic tests/ofi/requests
TESTS += tests/ofi/choice tests/ofi/nic tests/ofi/requests
tests_ofi_choice_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_ofi_choice_LDADD = libweft_core.la $(CMOCKA_LIBS)
tests_ofi_nic_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_ofi_nic_LDADD = libweft_core.la $(CMOCKA_LIBS)
tests_ofi_requests_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_ofi_requests_LDADD = libweft_core.la $(CMOCKA_LIBS)
check_PROGRAMS += tests/ofi/transport
TESTS += tests/ofi/transport.test
tests_ofi_transport_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_ofi_transport_LDADD = libweft_core.la $(CMOCKA_LIBS)
endif

# For the suites.
check_PROGRAMS += tests/ofi/cache tests/ofi/pinning
tests_ofi_cache_LDADD = libweft_core.la $(FABRIC_LIBS)

check_PROGRAMS += tests/ofi/protected
TESTS += tests/ofi/protected.test
