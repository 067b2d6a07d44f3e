dnl Finds the MPIs to build front ends for. Each is asked about through its compiler wrapper.

dnl _WEFT_MPICC(variable, value of --with, usual name, option, what its answer must hold)
AC_DEFUN([_WEFT_MPICC], [
AS_CASE([$2],
    [no], [weft_candidates=],
    [yes|auto], [weft_candidates="$3 mpicc"],
    [weft_candidates="$2/bin/mpicc $2"])
$1=
for weft_mpicc in $weft_candidates; do
    AS_IF([$weft_mpicc $4 2>/dev/null | grep -i '$5' >/dev/null],
        [$1=$(command -v $weft_mpicc); break])
done
AC_SUBST([$1])
])

dnl _WEFT_LEFT_OUT(variable for the summary, value of --with, name, reason)
AC_DEFUN([_WEFT_LEFT_OUT], [
AS_CASE([$2],
    [no], [$1="left out, as asked"],
    [auto], [$1="left out: $4"],
    [AC_MSG_ERROR([cannot build for $3: $4])])
])

AC_DEFUN([_WEFT_CHECK_OPENMPI], [
AC_ARG_WITH([openmpi],
    [AS_HELP_STRING([--with-openmpi=PREFIX|MPICC], [the Open MPI to build the front ends for])],
    [], [with_openmpi=auto])
AC_ARG_WITH([openmpi-source],
    [AS_HELP_STRING([--with-openmpi-source=DIR[[:BUILD]]],
        [its configured source tree, and build folder, if it has no internal headers installed])],
    [AS_IF([test "$with_openmpi" = auto], [with_openmpi=yes])])

AC_MSG_CHECKING([for Open MPI])
have_openmpi=no have_osc=no weft_component_host=
_WEFT_MPICC([OPENMPI_MPICC], [$with_openmpi], [mpicc.openmpi], [--showme:version], [Open MPI])
AS_IF([test -z "$OPENMPI_MPICC"],
    [_WEFT_LEFT_OUT([weft_openmpi], [$with_openmpi], [Open MPI], [found no mpicc of Open MPI])], [
    weft_version=$($OPENMPI_MPICC --showme:version | sed 's/.*Open MPI \(@<:@^ @:>@*\).*/\1/')
    OPENMPI_LIBS=$($OPENMPI_MPICC --showme:link)
    dnl Open MPI's headers do not pass our warnings.
    for weft_dir in $(AS_ECHO(["$with_openmpi_source"]) | tr : ' '); do
        weft_dir=$(cd "$weft_dir" && pwd) || AC_MSG_ERROR([--with-openmpi-source: no such folder])
        for weft_part in "$weft_dir" "$weft_dir"/o*/include; do
            OPENMPI_CPPFLAGS="$OPENMPI_CPPFLAGS -isystem $weft_part"
        done
        dnl The libraries that it bundles, if the system has none.
        for weft_part in "$weft_dir"/3rd-party/*/include "$weft_dir"/opal/mca/*/*/hwloc/include \
            "$weft_dir"/opal/mca/*/*/libevent "$weft_dir"/opal/mca/*/*/libevent/include; do
            AS_IF([test -d "$weft_part"],
                [OPENMPI_CPPFLAGS="$OPENMPI_CPPFLAGS -idirafter $weft_part"])
        done
    done
    for weft_dir in $($OPENMPI_MPICC --showme:incdirs); do
        AS_IF([test "$weft_dir" != /usr/include],
            [OPENMPI_CPPFLAGS="$OPENMPI_CPPFLAGS -isystem $weft_dir"])
        AS_IF([test -d "$weft_dir/openmpi"],
            [OPENMPI_CPPFLAGS="$OPENMPI_CPPFLAGS -isystem $weft_dir/openmpi"])
    done
    OPENMPI_CPPFLAGS="$OPENMPI_CPPFLAGS $HWLOC_CFLAGS $PMIX_CFLAGS"
    dnl Open MPI 6 deprecates calls whose successors 4.1 lacks.
    OPENMPI_CPPFLAGS="$OPENMPI_CPPFLAGS -DOMPI_WANT_MPI_INTERFACE_WARNING=0"

    weft_cppflags=$CPPFLAGS
    CPPFLAGS="$OPENMPI_CPPFLAGS $CPPFLAGS"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
        #include <mpi.h>
        _Static_assert(OMPI_MAJOR_VERSION >= 4, "");]])],
        [have_openmpi=yes weft_openmpi="libweft-openmpi.so, built with $weft_version ($OPENMPI_MPICC)"],
        [_WEFT_LEFT_OUT([weft_openmpi], [$with_openmpi], [Open MPI], [found no mpi.h of 4.0 or later])])
    AS_CASE([$weft_version], [4.1.*|5.0.*|6.0.*], [
        weft_series=$(AS_ECHO(["$weft_version"]) | cut -d. -f1,2 | tr -d .)
        AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
            #include "$srcdir/src/mpi/ompi/internals.h"
            _Static_assert(OMPI_MAJOR_VERSION * 10 + OMPI_MINOR_VERSION == $weft_series, "");]])],
            [have_osc=yes weft_osc="mca_osc_weft.so, for $weft_version"],
            [weft_osc="left out: found no internal headers of $weft_version; name its configured source tree with --with-openmpi-source"])],
        [weft_osc="left out: $weft_version is none of 4.1, 5.0 and 6.0"])
    AS_IF([test -n "$with_openmpi_source" && test "$have_osc" = no],
        [AC_MSG_ERROR([the osc component is $weft_osc])])
    dnl The library's path, less the patch level: such as /usr/lib/libmpi.so.40.30.
    for weft_dir in $($OPENMPI_MPICC --showme:libdirs); do
        AS_IF([test "$have_osc" = yes && test -e "$weft_dir/libmpi.so"],
            [weft_component_host=$(realpath "$weft_dir/libmpi.so" | sed 's/@<:@0-9@:>@*$//'); break])
    done
    CPPFLAGS=$weft_cppflags
])
AC_MSG_RESULT([$have_openmpi])
AC_SUBST([OPENMPI_CPPFLAGS])
AC_SUBST([OPENMPI_LIBS])
AC_DEFINE_UNQUOTED([WF_COMPONENT_HOST], ["$weft_component_host"],
    [How the path starts of the libmpi that the osc component is for.])
AM_CONDITIONAL([HAVE_OSC], [test "$have_osc" = yes])
AM_CONDITIONAL([HAVE_OPENMPI], [test "$have_openmpi" = yes])
])

AC_DEFUN([_WEFT_CHECK_MPICH], [
AC_ARG_WITH([mpich],
    [AS_HELP_STRING([--with-mpich=PREFIX|MPICC], [the MPICH, MVAPICH or Intel MPI to build libweft-mpich with])],
    [], [with_mpich=auto])

AC_MSG_CHECKING([for MPICH])
have_mpich=no
_WEFT_MPICC([MPICH_MPICC], [$with_mpich], [mpicc.mpich], [-v],
    [for MPICH\|for MVAPICH\|Intel.* MPI])
AS_IF([test -z "$MPICH_MPICC"],
    [_WEFT_LEFT_OUT([weft_mpich], [$with_mpich], [MPICH], [found no mpicc of MPICH])], [
    weft_version=$($MPICH_MPICC -v 2>/dev/null | sed -n '1s/.* for \(MPICH version \)*//p')
    for weft_flag in $($MPICH_MPICC -show); do
        AS_CASE([$weft_flag],
            [-I/usr/include], [],
            [-I*], [MPICH_CPPFLAGS="$MPICH_CPPFLAGS -isystem ${weft_flag@%:@-I}"],
            [-L*], [MPICH_LIBS="$MPICH_LIBS $weft_flag -R${weft_flag@%:@-L}"],
            [-l*], [MPICH_LIBS="$MPICH_LIBS $weft_flag"])
    done

    weft_cppflags=$CPPFLAGS
    CPPFLAGS="$MPICH_CPPFLAGS $CPPFLAGS"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
        #include <mpi.h>
        _Static_assert(MPICH_NUMVERSION >= 30300000, "");]])],
        [have_mpich=yes weft_mpich="libweft-mpich.so, built with $weft_version ($MPICH_MPICC)"],
        [_WEFT_LEFT_OUT([weft_mpich], [$with_mpich], [MPICH], [found no mpi.h of 3.3 or later])])
    CPPFLAGS=$weft_cppflags
])
AC_MSG_RESULT([$have_mpich])
AC_SUBST([MPICH_CPPFLAGS])
AC_SUBST([MPICH_LIBS])
AM_CONDITIONAL([HAVE_MPICH], [test "$have_mpich" = yes])
])

AC_DEFUN([WEFT_CHECK_MPI], [
_WEFT_CHECK_OPENMPI
_WEFT_CHECK_MPICH
])

AC_DEFUN([WEFT_MPI_SUMMARY], [
AS_ECHO(["  Open MPI:   $weft_openmpi
    its osc:  ${weft_osc:-left out}
  MPICH:      $weft_mpich
  MPI 5 ABI:  libweft-abi.so"])
])
