AC_PREREQ([2.69])
AC_INIT([Weft], [0.2.0], [], [weft])
AC_CONFIG_SRCDIR([include/weft.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.17])
dnl libfabric is loaded at run time, so one outside the system's folders needs a search path.
AC_SUBST([FABRIC_RUNPATH], [`$PKG_CONFIG --libs-only-L libfabric | sed 's/\(^\| \)-L/ -R/g'`])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([PMIX], [pmix >= 3.2])
dnl PMIx's headers do not pass our warnings.
PMIX_CFLAGS=$(AS_ECHO([" $PMIX_CFLAGS"]) | sed 's/ -I/ -isystem /g')
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_HEADERS([valgrind/memcheck.h])
AM_CONDITIONAL([HAVE_VALGRIND], [test "$ac_cv_header_valgrind_memcheck_h" = yes])

AC_ARG_ENABLE([debug], [AS_HELP_STRING([--enable-debug], [check the library's invariants as it runs])])
AS_IF([test "$enable_debug" = yes], [AC_DEFINE([WF_DEBUG], [1], [Switches wf_assert() on.])])

AC_ARG_ENABLE([tools], [AS_HELP_STRING([--disable-tools],
  [leave out weft-bench and weft-info, which need Jansson and libcsv])])
m4_define([weft_tools_lack], [AC_MSG_ERROR([weft-bench and weft-info need $1 (on Debian, $2);
install it, or leave them out with --disable-tools])])
AS_IF([test "$enable_tools" != no], [
  PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [], [weft_tools_lack([Jansson], [libjansson-dev])])
  AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
    [weft_tools_lack([libcsv], [libcsv-dev])])])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" != no])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
-Wpointer-arith -Wundef -Wvla -Wwrite-strings"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl GCC for x86 clears a struct with "rep stos", whose start-up is a tenth of a small transfer.
weft_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror -mstringop-strategy=libcall"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int unused;]])], [TUNING_CFLAGS=-mstringop-strategy=libcall])
CFLAGS=$weft_cflags
AC_SUBST([TUNING_CFLAGS])

WEFT_CHECK_MPI

AC_CONFIG_FILES([Makefile weft.pc weft-mpi.pc])
AC_OUTPUT

AS_ECHO(["
Weft $PACKAGE_VERSION, to be installed in $prefix
  libfabric:  $($PKG_CONFIG --modversion libfabric)
  unit tests: $have_cmocka (they need cmocka)"])
WEFT_MPI_SUMMARY
