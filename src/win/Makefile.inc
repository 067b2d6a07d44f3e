win_sources = \
	src/win/access.c \
	src/win/check.c \
	src/win/counters.c \
	src/win/create/connect.c \
	src/win/create/create.c \
	src/win/create/destroy.c \
	src/win/create/meeting.c src/win/create/meeting.h \
	src/win/create/members.c \
	src/win/create/network.c \
	src/win/create/placement.c \
	src/win/create/report.c \
	src/win/create/roster.c \
	src/win/create/runtime.c src/win/create/runtime.h \
	src/win/create/schemes.c \
	src/win/create/split.c \
	src/win/create/statistics.c \
	src/win/create/team.c \
	src/win/create/trial.c \
	src/win/fast.h \
	src/win/hints.c \
	src/win/issue.c src/win/issue.h \
	src/win/notified.c \
	src/win/path/assisted.c \
	src/win/path/bounce.c \
	src/win/path/cma.c \
	src/win/path/encode.h \
	src/win/path/estimate.c src/win/path/estimate.h \
	src/win/path/mapped.c \
	src/win/path/mixed.c \
	src/win/path/nic.c \
	src/win/path/notify.c \
	src/win/path/paths.h \
	src/win/path/plan.c src/win/path/plan.h \
	src/win/path/post.c src/win/path/post.h \
	src/win/path/rma.c \
	src/win/path/route.c \
	src/win/path/words.c \
	src/win/query.c \
	src/win/scheme/atomic_nic.c \
	src/win/scheme/atomic_origin.c \
	src/win/scheme/death.c \
	src/win/scheme/gate.c src/win/scheme/gate.h \
	src/win/scheme/gate_mode.c \
	src/win/scheme/gate_queue.c \
	src/win/scheme/gate_words.c \
	src/win/scheme/lease.c \
	src/win/scheme/lock_host.c \
	src/win/scheme/lock_message.c \
	src/win/scheme/lock_mode.c \
	src/win/scheme/lock_near.c \
	src/win/scheme/lock_nic.c \
	src/win/scheme/lock_owner.c \
	src/win/scheme/locks.h \
	src/win/scheme/roll_call.c \
	src/win/scheme/scheme.h \
	src/win/serve/dispatch.c \
	src/win/serve/early.c \
	src/win/serve/operations.c \
	src/win/serve/serve.h \
	src/win/stage.c \
	src/win/state/backoff.h \
	src/win/state/context.h \
	src/win/state/control.h \
	src/win/state/counters.h \
	src/win/state/group.c src/win/state/group.h \
	src/win/state/hints.h \
	src/win/state/instance.c src/win/state/instance.h \
	src/win/state/layouts.c src/win/state/layouts.h \
	src/win/state/partner.h \
	src/win/state/pending.c src/win/state/pending.h \
	src/win/state/rangelock.c src/win/state/rangelock.h \
	src/win/state/records.h \
	src/win/state/regions.c src/win/state/regions.h \
	src/win/state/request.c src/win/state/request.h \
	src/win/state/rounding.h \
	src/win/state/rwlock.c src/win/state/rwlock.h \
	src/win/state/stats.h \
	src/win/state/store.c \
	src/win/state/target.c src/win/state/target.h \
	src/win/state/thresholds.c \
	src/win/state/update.c src/win/state/update.h \
	src/win/state/window.c src/win/state/window.h \
	src/win/sync/ahead.c \
	src/win/sync/barrier.c \
	src/win/sync/epoch.c \
	src/win/sync/flush.c \
	src/win/sync/gather.c \
	src/win/sync/lock.c \
	src/win/sync/pscw.c \
	src/win/sync/signal.c \
	src/win/sync/sync.h
libweft_core_la_SOURCES += $(win_sources)
