noinst_PROGRAMS += examples/file_view examples/structs
examples_file_view_LDADD = libweft.la
examples_structs_LDADD = libweft.la
