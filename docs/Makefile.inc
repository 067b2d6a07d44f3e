EXTRA_DIST += CHANGELOG.md

# Each manual page is listed beside what it describes.
dist_man_MANS += docs/man/weft.7 docs/man/weft_accumulate.3 docs/man/weft_counter.3 \
	docs/man/weft_init.3 docs/man/weft_on_gpu.3 docs/man/weft_put_notify.3 \
	docs/man/weft_put.3 docs/man/weft_rput.3 docs/man/weft_team_world.3 \
	docs/man/weft_win_create.3 docs/man/weft_win_fence.3 docs/man/weft_win_lock.3 \
	docs/man/weft-costs.5 docs/man/weft-providers.7

# Each call that a page names gets a link to it.
EACH_MAN3_LINK = (cd $(srcdir) && docs/man/names $$(printf '%s\n' $(dist_man_MANS) | grep '\.3$$')) | \
	while read -r link page; do [ "$$link" != "$$page" ] || continue; link="$(DESTDIR)$(man3dir)/$$link";

install-data-hook:
	$(AM_V_at)$(EACH_MAN3_LINK) rm -f "$$link" && $(LN_S) "$$page" "$$link" || exit; done

uninstall-hook:
	$(AM_V_at)$(EACH_MAN3_LINK) rm -f "$$link"; done
