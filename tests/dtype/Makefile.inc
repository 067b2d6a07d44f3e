TESTS += tests/dtype/examples.sh

if HAVE_CMOCKA
DTYPE_TESTS = tests/dtype/constructors tests/dtype/holes tests/dtype/properties \
	tests/dtype/reductions tests/dtype/text tests/dtype/wire
check_PROGRAMS += $(DTYPE_TESTS)
TESTS += $(DTYPE_TESTS)

check_LTLIBRARIES += tests/dtype/libsupport.la
tests_dtype_libsupport_la_SOURCES = tests/dtype/exercise.c tests/dtype/exercise.h \
	tests/dtype/model.c tests/dtype/model.h tests/dtype/support.c tests/dtype/support.h
tests_dtype_libsupport_la_LIBADD = libweft_core.la $(CMOCKA_LIBS) -lm

tests_dtype_constructors_LDADD = tests/dtype/libsupport.la
tests_dtype_holes_LDADD = tests/dtype/libsupport.la
tests_dtype_properties_LDADD = tests/dtype/libsupport.la
tests_dtype_reductions_LDADD = tests/dtype/libsupport.la
tests_dtype_text_LDADD = tests/dtype/libsupport.la
tests_dtype_wire_LDADD = tests/dtype/libsupport.la
endif
