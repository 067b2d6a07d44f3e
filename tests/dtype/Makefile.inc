if HAVE_CMOCKA
DTYPE_TESTS = tests/dtype/properties
check_PROGRAMS += $(DTYPE_TESTS)
TESTS += $(DTYPE_TESTS)

check_LTLIBRARIES += tests/dtype/libsupport.la
tests_dtype_libsupport_la_SOURCES = tests/dtype/support.c tests/dtype/support.h \
	tests/dtype/model.c tests/dtype/model.h
tests_dtype_libsupport_la_LIBADD = libweft_core.la $(CMOCKA_LIBS) -lm

tests_dtype_properties_LDADD = tests/dtype/libsupport.la
endif
