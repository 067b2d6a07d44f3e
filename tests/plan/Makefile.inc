if HAVE_CMOCKA
check_PROGRAMS += tests/plan/costs tests/plan/plans
TESTS += tests/plan/costs tests/plan/plans
tests_plan_costs_SOURCES = tests/plan/costs.c bench/tune/verdict.c
tests_plan_costs_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) -iquote $(top_srcdir)/bench
tests_plan_costs_LDADD = libweft_core.la $(CMOCKA_LIBS)
tests_plan_plans_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
tests_plan_plans_LDADD = libweft_core.la $(CMOCKA_LIBS)
endif

check_PROGRAMS += tests/plan/frozen tests/plan/posts tests/plan/ways
TESTS += tests/plan/ways.test
