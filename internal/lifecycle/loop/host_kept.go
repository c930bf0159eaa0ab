package loop

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// keptFiles is what is known of the failed jobs' files that a host keeps. The backend's listing is the truth, so
// they expire also after a restart. A sweep lists them, and removes those that are due.
type keptFiles struct {
	// keeper is one of the host's backends. It is nil until a sweep has begun.
	keeper   backend.Keeper
	list     []backend.Kept
	sweeping bool
	again    bool // something has changed since the sweep began
	failing  bool // the last sweep failed
	timer    checkTimer
	// inProgress counts the calls of Keep. Any goroutine may use it.
	inProgress atomic.Int32
}

// findKept looks for what an earlier process kept, once for each host.
func (l *Loop) findKept(s *backendState) {
	keeper, ok := backend.As[backend.Keeper](s.backend)
	if ok && l.hostOf(s).kept.keeper == nil {
		l.sweepKept(l.hostOf(s), keeper)
	}
}

func (l *Loop) sweepKept(h *host, keeper backend.Keeper) {
	k := &h.kept
	k.keeper = keeper
	k.again = k.sweeping
	if k.sweeping {
		return
	}
	k.sweeping = true
	l.effects.Go(func() {
		all, err := l.listKept(l.ctx, keeper)
		if err != nil {
			l.post(keptSwept{host: h, err: err})
			return
		}
		stay, surplus := plan.SplitKept(all, time.Now())
		err = removeKept(l.ctx, keeper, surplus)
		l.post(keptSwept{host: h, listed: true, stay: stay, err: err})
	})
}

type keptSwept struct {
	host   *host
	listed bool
	stay   []backend.Kept
	err    error
}

// apply schedules the next sweep, for as long as anything may be kept.
func (f keptSwept) apply(l *Loop) {
	k := &f.host.kept
	k.sweeping = false
	if f.listed {
		k.list = f.stay
	}
	if !k.failing {
		l.warn(f.err)
	}
	k.failing = f.err != nil

	switch {
	case k.again:
		l.sweepKept(f.host, k.keeper)
	case len(f.stay) > 0 || (k.failing && l.hostInUse(f.host)):
		l.checkAfter(&k.timer, nextSweep(f.stay, l.now), keptSweepDue{keptPlace{f.host, k.keeper}})
	}
}

// nextSweep returns the time until the first expiry. It is at most listEvery, as a timer stands still while a host sleeps.
func nextSweep(list []backend.Kept, now time.Time) time.Duration {
	wait := listEvery
	for _, kept := range list {
		wait = min(wait, kept.Until.Sub(now))
	}
	return wait
}

func (l *Loop) hostInUse(h *host) bool {
	return slices.ContainsFunc(l.backends, func(s *backendState) bool { return s.disk.host == h })
}

type keptSweepDue struct{ keptPlace }

func (f keptSweepDue) apply(l *Loop) { l.sweepKept(f.host, f.keeper) }

// dropKept removes all that a host keeps, as its disk is low. It is not for the loop's goroutine.
func (l *Loop) dropKept(h *host, b backend.Backend) {
	keeper, ok := backend.As[backend.Keeper](b)
	if !ok {
		return
	}
	all, err := l.listKept(l.ctx, keeper)
	if err != nil || len(all) == 0 {
		return // a sweep warns of a listing that fails
	}
	dropped := keptDropped{host: h, keeper: keeper, count: len(all)}
	before := l.freeDiskNow(b)
	dropped.err = removeKept(l.ctx, keeper, all)
	if after := l.freeDiskNow(b); before.err == nil && after.err == nil {
		dropped.freed = max(after.free-before.free, 0)
	}
	l.post(dropped)
}

// freeDiskNow is not for the loop's goroutine.
func (l *Loop) freeDiskNow(b backend.Backend) diskReading {
	meter, ok := backend.As[backend.UsageMeter](b)
	if !ok {
		return diskReading{err: errors.ErrUnsupported}
	}
	return l.readDisk(meter.FreeDiskNow)
}

type keptDropped struct {
	host   *host
	keeper backend.Keeper
	count  int
	freed  int64
	err    error
}

func (f keptDropped) apply(l *Loop) {
	l.warn(f.err)
	f.host.disk.watch.Freed(f.freed)
	if f.err == nil {
		message := "removed the kept files of " + plural.Of(f.count, "failed job") + ", as the disk is low"
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Notice, Message: message})
	}
	l.sweepKept(f.host, f.keeper)
}

// A keptPlace is a host that keeps files, and one of its backends.
type keptPlace struct {
	host   *host
	keeper backend.Keeper
}

// placeOfKept returns where a worker's files are kept, or may be once it has gone. It returns nil if there is no such place.
func (l *Loop) placeOfKept(worker string) *keptPlace {
	isWorkers := func(kept backend.Kept) bool { return kept.Worker == worker }
	for _, s := range l.backends {
		if h := s.disk.host; h != nil && slices.ContainsFunc(h.kept.list, isWorkers) {
			return &keptPlace{h, h.kept.keeper}
		}
	}
	for _, p := range l.pools {
		w := p.Worker(worker)
		if w == nil {
			continue
		}
		if order := l.keepOrderFor(p, w); order != nil {
			return &order.keptPlace
		}
	}
	return nil
}

// removeAllKept is for a teardown.
func (l *Loop) removeAllKept(ctx context.Context, b backend.Backend) error {
	keeper, ok := backend.As[backend.Keeper](b)
	if !ok {
		return nil
	}
	all, err := l.listKept(ctx, keeper)
	return errors.Join(err, removeKept(ctx, keeper, all))
}

func (l *Loop) listKept(ctx context.Context, keeper backend.Keeper) ([]backend.Kept, error) {
	return getWithin(ctx, listTimeout, "list kept files", func(ctx context.Context) ([]backend.Kept, error) {
		return keeper.ListKept(ctx, l.owner)
	})
}

func removeKept(ctx context.Context, keeper backend.Keeper, list []backend.Kept) error {
	var faults []error
	for _, kept := range list {
		faults = append(faults, callWithin(ctx, pruneTimeout, "remove kept files", func(ctx context.Context) error {
			return keeper.RemoveKept(ctx, kept.Worker)
		}))
	}
	return errors.Join(faults...)
}

// allKept returns the kept files of every host, the newest first.
func (l *Loop) allKept() []backend.Kept {
	var all []backend.Kept
	seen := map[*host]bool{}
	for _, s := range l.backends {
		if h := s.disk.host; h != nil && !seen[h] {
			seen[h] = true
			all = append(all, h.kept.list...)
		}
	}
	slices.SortFunc(all, plan.NewestKeptFirst)
	return all
}
