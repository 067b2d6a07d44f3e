# Each manual page is listed beside what it describes.
dist_man_MANS += docs/man/weft.7 docs/man/weft_accumulate.3 docs/man/weft_counter.3 \
	docs/man/weft_init.3 \
	docs/man/weft_put.3 docs/man/weft_rput.3 docs/man/weft_team_world.3 \
	docs/man/weft_win_create.3 docs/man/weft_win_fence.3 docs/man/weft_win_lock.3
