noinst_PROGRAMS += examples/file_view
examples_file_view_LDADD = libweft.la
