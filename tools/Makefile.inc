bin_PROGRAMS += tools/weft-info
tools_weft_info_SOURCES = tools/info.c tools/info.h tools/info_fabric.c tools/info_layout.c \
	tools/json_text.h tools/report.c tools/report.h tools/shapes.c tools/shapes.h
tools_weft_info_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
tools_weft_info_LDADD = libweft_core.la $(JANSSON_LIBS)
if HAVE_OPENMPI
tools_weft_info_CPPFLAGS += -DOPENMPI_FRONT_END='"$(componentdir)/mca_osc_weft.so"'
endif
if HAVE_MPICH
tools_weft_info_CPPFLAGS += -DMPICH_FRONT_END='"$(libdir)/libweft-mpich.so"'
endif
# The folders are compiled in.
$(tools_weft_info_OBJECTS): Makefile

dist_man_MANS += docs/man/weft-info.1
