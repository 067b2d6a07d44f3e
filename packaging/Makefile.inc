# The tarball takes these whole, less what a build in the source tree leaves there.
DIST_TREES = .ci .clang-format .clang-tidy LICENSE dev bench docs examples include packaging src \
	tests tools debian/changelog debian/control debian/copyright debian/rules debian/source \
	debian/*.install debian/*.lintian-overrides debian/*.triggers
BUILD_LITTER = .deps .dirstamp .libs __pycache__ '*~' '*.la' '*.lo' '*.o' '*.log' '*.trs' \
	$(bin_PROGRAMS) $(noinst_PROGRAMS) $(check_PROGRAMS) $(CLEANFILES)

dist-hook:
	$(AM_V_at)archive=$$(mktemp) && trap 'rm -f "$$archive"' EXIT && \
	(cd $(top_srcdir) && printf '%s\n' $(BUILD_LITTER) | \
		tar -cf "$$archive" --mode=u+w --exclude-from=- $(DIST_TREES)) && \
	tar -xf "$$archive" --no-same-owner --skip-old-files -C "$(distdir)"

modulefiledir = $(datadir)/modulefiles/weft
modulefile_DATA = packaging/$(VERSION)
CLEANFILES += $(modulefile_DATA)

$(modulefile_DATA): packaging/weft.modulefile.in Makefile
	$(AM_V_GEN)$(MKDIR_P) packaging && sed -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]bindir@|$(bindir)|' \
		-e 's|[@]libdir@|$(libdir)|' -e 's|[@]mandir@|$(mandir)|' \
		-e 's|[@]pkgconfigdir@|$(pkgconfigdir)|' $(srcdir)/packaging/weft.modulefile.in >$@
