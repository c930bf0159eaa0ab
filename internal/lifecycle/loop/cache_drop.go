package loop

import (
	"context"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// dropSpacing is how often caches are looked for while a disk stays low.
const dropSpacing = 30 * time.Second

// freeDiskSpace removes kept files, and then unused caches until a backend's disk is above the floor.
func (l *Loop) freeDiskSpace(s *backendState) {
	h := l.hostOf(s)
	_, canDrop := backend.As[backend.CacheDropper](s.backend)
	_, canKeep := backend.As[backend.Keeper](s.backend)
	if (!canDrop && !canKeep) || h.disk.dropping {
		return
	}
	h.disk.dropping = true
	req := backend.DropRequest{Owner: l.owner, Free: l.fleet.MinFreeDisk}
	l.effects.Go(func() {
		l.dropCaches(h, s.backend, req)
		l.post(diskSpaceFreed{h, s.backend})
	})
}

type diskSpaceFreed struct {
	host    *host
	backend backend.Backend
}

func (f diskSpaceFreed) apply(l *Loop) {
	l.measureDisk(l.stateOf(f.backend))
	l.postAfter(dropSpacing, dropSpacingEnded{f.host})
}

type dropSpacingEnded struct{ host *host }

func (f dropSpacingEnded) apply(*Loop) { f.host.disk.dropping = false }

// dropCaches is not for the loop's goroutine. Kept files go first, as no job needs them.
func (l *Loop) dropCaches(h *host, b backend.Backend, req backend.DropRequest) {
	l.dropKept(h, b)
	dropper, ok := backend.As[backend.CacheDropper](b)
	if !ok {
		return
	}
	freed, err := getWithin(l.ctx, pruneTimeout, "remove unused caches", func(ctx context.Context) (int64, error) {
		return dropper.DropCaches(ctx, req)
	})
	l.post(cachesDropped{h, freed, err})
}

type cachesDropped struct {
	host  *host
	freed int64
	err   error
}

func (f cachesDropped) apply(l *Loop) {
	l.warn(f.err)
	f.host.disk.watch.Freed(f.freed)
	if f.freed > 0 {
		message := "removed " + units.BytesSize(float64(f.freed)) + " of unused caches, as the disk is low"
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Notice, Message: message})
	}
}
