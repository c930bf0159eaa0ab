package history

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	batchDelay   = 500 * time.Millisecond
	sampleEvery  = 5 * time.Second
	retryEvery   = 5 * time.Second
	cleanUpEvery = time.Hour
	// presumeEndedAfter is how long a worker may go unheard of before it is no longer taken
	// to be running. It leaves a new process time to adopt its workers.
	presumeEndedAfter = 2 * time.Minute
	// While the database is broken, ended workers' spools wait within these bounds.
	maxEndedSpools = 1000
	maxEndedOutput = 16 << 20
)

// writer is the goroutine that writes a store's database. At rest it wakes once an hour.
type writer struct {
	*Store
	meter       hostMeter
	hostSamples []HostSample
	damaged     bool
	// Each of these is when something is due, or zero.
	batchAt, sampleAt, cleanUpAt time.Time
	// trimming reports that retention has more to do.
	trimming bool
	expired  expiry
}

func (w *writer) run() {
	defer close(w.done)
	w.cleanUpAt = time.Now().Add(presumeEndedAfter)
	w.expired = newExpiry(time.Now())
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		timer.Reset(time.Until(earliest(w.batchAt, w.sampleAt, w.cleanUpAt)))
		var delay time.Duration
		select {
		case <-w.stop:
			w.report(w.flush())
			return
		case <-timer.C:
			w.work(time.Now())
			continue
		case <-w.writeSoon:
			delay = batchDelay
		case <-w.writeNow:
		}
		if w.Fault() == nil {
			w.batchAt = earliest(w.batchAt, time.Now().Add(delay))
		}
		w.schedule(time.Now())
	}
}

// schedule starts and stops sampling the host, and brings the search for vanished workers forward if need be.
func (w *writer) schedule(now time.Time) {
	w.mu.Lock()
	recording := w.recording > 0
	eventsLost := w.eventsLost
	w.eventsLost = false
	w.mu.Unlock()
	if eventsLost {
		w.cleanUpAt = now.Add(presumeEndedAfter)
	}
	if !recording {
		w.sampleAt = time.Time{}
	} else if w.sampleAt.IsZero() {
		w.sampleAt = now.Add(sampleEvery)
		w.meter.mark()
	}
}

func due(at, now time.Time) bool { return !at.IsZero() && !now.Before(at) }

func (w *writer) work(now time.Time) {
	if due(w.sampleAt, now) {
		w.sampleAt = now.Add(sampleEvery)
		if sample, ok := w.meter.sample(); ok {
			w.hostSamples = append(lastOf(w.hostSamples, maxSamples-1), sample)
		}
		// That stores every worker's samples too, and shows that it still runs.
		w.mu.Lock()
		for _, s := range w.spools {
			w.touched[s] = true
		}
		w.mu.Unlock()
	}
	w.batchAt = time.Time{}
	err := w.flush()
	// Retention is tried after a failure too, as it may make room.
	if w.writable.Load() != nil && !isDamage(err) {
		if cleanUpErr := w.cleanUp(now); err == nil {
			err = cleanUpErr
		}
	}
	if due(w.cleanUpAt, now) {
		w.cleanUpAt = now.Add(retryEvery)
	}
	if w.trimming {
		w.batchAt = now
	}
	w.report(err)
	w.schedule(now)
}

// cleanUp ends vanished workers when that is due, and takes a step of retention if there is cause.
func (w *writer) cleanUp(now time.Time) error {
	if due(w.cleanUpAt, now) {
		w.mu.Lock()
		exists := maps.Clone(w.exists)
		for name := range w.spools {
			exists[name] = true
		}
		w.mu.Unlock()
		if err := w.write(func(c change) error { return c.presumeEnded(exists, now) }); err != nil {
			return err
		}
		if err := w.write(func(c change) error { return w.expired.update(c.querier, now, w.opts.MaxAge) }); err != nil {
			return err
		}
		w.cleanUpAt = now.Add(cleanUpEvery)
		w.trimming = true
	}
	if !w.trimming && w.Size() <= w.opts.MaxSize {
		return nil
	}
	var err error
	w.trimming, err = w.expired.trim(w.writable.Load(), w.opts.MaxSize)
	return err
}

// connect opens the database if it is not open, in place of a damaged or deleted one.
func (w *writer) connect() error {
	w.dropLostFiles()
	if w.damaged {
		_ = w.reconnect() // nothing is to be saved of a damaged database
		_ = w.disconnect()
		if err := setAside(w.path); err != nil {
			return err
		}
		_ = w.reconnect() // a reader may have opened the old file meanwhile
		w.damaged = false
		w.opts.Logger.Warn("history was damaged, so a new one was started", "kept", w.path+damagedSuffix)
	}
	if w.writable.Load() != nil {
		return nil
	}
	db, err := openForWriting(w.path)
	if err != nil {
		return err
	}
	w.writable.Store(db)
	w.files.Store(statFiles(w.path))
	return nil
}

// report makes an attempt's outcome the present fault, and has a failure retried.
func (w *writer) report(err error) {
	if err != nil {
		w.batchAt = time.Now().Add(retryEvery)
		w.damaged = w.damaged || isDamage(err) || errors.Is(err, errMalformed)
	}
	err = explain(w.path, err)
	w.mu.Lock()
	before := w.fault
	w.fault = err
	w.mu.Unlock()
	switch {
	case err != nil && (before == nil || before.Error() != err.Error()):
		w.opts.Logger.Error("history cannot be written; jobs are not affected", "error", err)
	case err == nil && before != nil:
		w.opts.Logger.Info("history is being written again")
	}
}

func (w *writer) write(f func(change) error) error {
	return transact(context.Background(), w.writable.Load(), func(q querier) error {
		c := change{q, tally{}, newStaleUsage()}
		if err := f(c); err != nil {
			return err
		}
		if err := c.stale.recount(q); err != nil {
			return err
		}
		return c.tally.save(q)
	})
}

// flush stores all that is pending in one transaction, or keeps it for the next try.
func (w *writer) flush() error {
	w.mu.Lock()
	events := w.events
	spools := slices.Collect(maps.Keys(w.touched))
	uses := w.mirrorUses
	tried := w.tried
	w.events = nil
	w.mirrorUses = mirrorUses{}
	w.tried = make(chan struct{})
	clear(w.touched)
	w.mu.Unlock()
	defer close(tried)

	var deliveries []delivery
	err := w.connect()
	if err == nil && len(events)+len(spools)+len(uses)+len(w.hostSamples) > 0 {
		err = w.write(func(c change) (err error) {
			deliveries, err = c.batch(events, spools, w.hostSamples)
			if err != nil {
				return err
			}
			return c.addMirrorUses(uses, time.Now())
		})
	}
	if err != nil {
		w.keep(events, spools, uses)
		return err
	}
	w.hostSamples = nil
	w.forget(deliveries)
	return nil
}

func (c change) batch(events []*lifecycle.Event, spools []*spool, hostSamples []HostSample) (deliveries []delivery, err error) {
	for _, e := range events {
		if err := c.apply(e); err != nil {
			return nil, err
		}
	}
	for _, s := range spools {
		d, err := c.store(s, time.Now())
		if err != nil {
			return nil, err
		}
		deliveries = append(deliveries, d)
	}
	for _, sample := range hostSamples {
		if _, err := c.put("host_samples", sample.columns()); err != nil {
			return nil, err
		}
	}
	return deliveries, nil
}

// keep puts back what could not be stored, within the bounds on memory.
func (w *writer) keep(events []*lifecycle.Event, spools []*spool, uses mirrorUses) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue(append(events, w.events...))
	for worker, use := range uses {
		w.mirrorUses.add(worker, use)
	}
	room := maxEndedOutput
	ended := 0
	for _, s := range spools {
		w.touched[s] = true
		if s.recorders > 0 {
			continue
		}
		ended++
		if ended > maxEndedSpools {
			delete(w.touched, s)
			delete(w.spools, s.name)
			continue
		}
		room -= s.shrink(room)
	}
}

// forget lets go of what has been stored, and tells those who wait for output.
func (w *writer) forget(deliveries []delivery) {
	w.mu.Lock()
	defer w.mu.Unlock()
	output := false
	for _, d := range deliveries {
		d.delivered()
		output = output || len(d.chunks) > 0
		if s := d.spool; s.recorders == 0 && !w.touched[s] {
			delete(w.spools, s.name)
		}
	}
	if output {
		close(w.changed)
		w.changed = make(chan struct{})
	}
}
