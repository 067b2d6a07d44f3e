libweft_core_la_SOURCES += \
	src/win/access.c \
	src/win/check.c \
	src/win/control.h \
	src/win/create/connect.c \
	src/win/create/create.c \
	src/win/create/meeting.c src/win/create/meeting.h \
	src/win/create/placement.c \
	src/win/dynamic.c src/win/dynamic.h \
	src/win/hints.c src/win/hints.h \
	src/win/issue.c src/win/issue.h \
	src/win/link/engine.c src/win/link/engine.h \
	src/win/link/health.c \
	src/win/link/helper.c \
	src/win/link/layouts.c src/win/link/layouts.h \
	src/win/link/link.h \
	src/win/link/peer.c src/win/link/peer.h \
	src/win/link/pending.c src/win/link/pending.h \
	src/win/link/receive.c \
	src/win/link/replies.c \
	src/win/link/request.c src/win/link/request.h \
	src/win/link/send.c \
	src/win/link/wire.h \
	src/win/path/assisted.c \
	src/win/path/bounce.c \
	src/win/path/cma.c \
	src/win/path/mapped.c \
	src/win/path/nic.c \
	src/win/path/paths.h \
	src/win/path/plan.c src/win/path/plan.h \
	src/win/path/post.c src/win/path/post.h \
	src/win/path/rma.c \
	src/win/quick.h \
	src/win/runtime.c src/win/runtime.h \
	src/win/serve.c src/win/serve.h \
	src/win/stats.c src/win/stats.h \
	src/win/sync/acquire.c \
	src/win/sync/barrier.c \
	src/win/sync/claims.c src/win/sync/claims.h \
	src/win/sync/death.c \
	src/win/sync/epoch.c \
	src/win/sync/flush.c \
	src/win/sync/lock.c \
	src/win/sync/pscw.c \
	src/win/sync/rwlock.c src/win/sync/rwlock.h \
	src/win/sync/signal.c \
	src/win/sync/sync.h \
	src/win/team.c \
	src/win/update.c src/win/update.h \
	src/win/window.c src/win/window.h
