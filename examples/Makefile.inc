noinst_PROGRAMS += examples/file_view examples/halo examples/structs
examples_file_view_LDADD = libweft.la
examples_halo_LDADD = libweft.la
examples_structs_LDADD = libweft.la
# The MPI tests build this one with each MPI's compiler.
EXTRA_DIST += examples/mpi_pipeline.c
