package history

import (
	"context"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// maxDatabaseWait is the longest that a recording waits for the database.
const maxDatabaseWait = 2 * time.Second

// Record implements [lifecycle.Recorder]. What cannot be stored waits in memory
// and is reported by Fault, so it returns no error.
func (s *Store) Record(ctx context.Context, r lifecycle.Recording) error {
	spool := s.takeSpool(ctx, identity{r.Worker, r.Profile, r.Scope})
	var sampling sync.WaitGroup
	sampleCtx, stopSampling := context.WithCancel(ctx)
	if r.Sampler != nil {
		sampling.Go(func() { sampleWorker(sampleCtx, r.Sampler, spool) })
	}
	for line := range r.Lines(spool.cursor()) {
		opened, full := spool.add(line)
		if opened {
			s.touch(spool)
		}
		if full {
			s.awaitWrite(ctx, s.writeNow)
			spool.shrink(spoolSize)
		}
	}
	stopSampling()
	sampling.Wait()
	othersRecord := s.releaseSpool(spool)
	if othersRecord {
		s.awaitWrite(ctx, s.writeSoon) // on a busy host, many recordings then end in one transaction
	} else {
		s.awaitWrite(ctx, s.writeNow)
	}
	return nil
}

// takeSpool returns a worker's spool, at the end of what has been recorded of it.
func (s *Store) takeSpool(ctx context.Context, id identity) *spool {
	s.mu.Lock()
	taken := s.spools[id.name]
	if taken == nil {
		s.mu.Unlock()
		taken = s.newSpool(ctx, id)
		s.mu.Lock()
		s.spools[id.name] = taken
	}
	taken.recorders++
	s.recording++
	s.mu.Unlock()
	s.touch(taken)
	return taken
}

func (s *Store) newSpool(ctx context.Context, id identity) *spool {
	ctx, cancel := context.WithTimeout(ctx, maxDatabaseWait)
	defer cancel()
	w, err := read(ctx, s.Reader, func(q querier) (*workerRow, error) { return q.worker(id.name) })
	fresh := &spool{identity: id, limit: s.opts.MaxOutput, cursorUnknown: err != nil}
	if w != nil {
		fresh.at = w.output
	}
	return fresh
}

func (s *Store) releaseSpool(released *spool) (othersRecord bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	released.recorders--
	s.recording--
	s.touched[released] = true
	signal(s.writeSoon)
	return s.recording > 0
}

// touch has a spool stored with the next batch.
func (s *Store) touch(touched *spool) {
	s.mu.Lock()
	s.touched[touched] = true
	s.mu.Unlock()
	signal(s.writeSoon)
}

// awaitWrite asks for what is pending to be stored, on writeNow or writeSoon. It waits for that unless the database is broken or slow.
func (s *Store) awaitWrite(ctx context.Context, request chan struct{}) {
	s.mu.Lock()
	tried := s.tried
	broken := s.fault != nil
	s.mu.Unlock()
	if broken {
		return
	}
	signal(request)
	select {
	case <-tried:
	case <-s.done:
	case <-ctx.Done():
	case <-time.After(maxDatabaseWait):
	}
}

func sampleWorker(ctx context.Context, sampler backend.Sampler, into *spool) {
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		call, cancel := context.WithTimeout(ctx, 2*sampleEvery)
		measured, err := sampler.Sample(call, into.name)
		cancel()
		if err != nil {
			continue
		}
		sample := Sample{Time: time.Now(), Memory: measured.Memory}
		if measured.Span > 0 {
			sample.CPUs = &measured.CPUs
			sample.Throttled = &measured.Throttled
		}
		into.addSample(sample)
	}
}
