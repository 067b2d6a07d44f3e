dnl Finds the MPIs to build front ends for.
AC_DEFUN([WEFT_CHECK_MPI], [])
AC_DEFUN([WEFT_MPI_SUMMARY], [])
