package loop

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

const (
	// saveSpacing lets a busy manager's changes share one write.
	saveSpacing = 250 * time.Millisecond
	saveRetry   = 10 * time.Second
)

// store is the state directory's content as it should be. It is written behind
// the loop, so that no launch waits for a disk.
type store struct {
	dir     *statedir.Dir
	state   statedir.State
	records map[poolKey]statedir.Pool
	unsaved bool
	urgent  bool // the next write does not wait for the spacing to end
	saving  bool
	next    time.Time // when the spacing after the last write ends
	err     error
	waiting []chan error // for the next write
}

func newStore(dir *statedir.Dir) store {
	s := store{dir: dir, state: dir.State, records: map[poolKey]statedir.Pool{}}
	for _, record := range dir.State.Pools {
		s.records[poolKey{record.Profile, record.Scope}] = record
	}
	return s
}

func (s *store) record(key poolKey) statedir.Pool { return s.records[key] }

func (s *store) addScaleSet(set statedir.ScaleSet) {
	if !slices.Contains(s.state.ScaleSets, set) {
		s.state.ScaleSets = append(slices.Clip(s.state.ScaleSets), set)
		s.unsaved = true
	}
}

// saveAtOnce has the state written without waiting for the spacing. The channel gets the result.
func (s *store) saveAtOnce() <-chan error {
	saved := make(chan error, 1)
	s.waiting = append(s.waiting, saved)
	s.unsaved = true
	s.urgent = true
	return saved
}

func (s *store) snapshot() statedir.State {
	state := s.state
	state.Pools = slices.SortedFunc(maps.Values(s.records), func(a, b statedir.Pool) int {
		return cmp.Or(cmp.Compare(a.Profile, b.Profile), cmp.Compare(a.Scope, b.Scope))
	})
	return state
}

// updateRecord notes what the next process must know of a pool.
func (l *Loop) updateRecord(p *pool) {
	record := statedir.Pool{
		Profile:     p.key.profile,
		Scope:       p.key.scope,
		ScaleSet:    p.set.Name,
		RunnerGroup: p.set.RunnerGroup,
		Listener:    p.report.Saved,
		Due:         p.DeregistrationsDue(),
		Backlog:     p.Backlog(l.now),
		HandedBack:  p.HandedBack(),
	}
	if record.Backlog > 0 {
		record.Awaited = p.Awaited()
	}
	for _, leases := range p.claim.Leases {
		record.Charge = append(record.Charge, statedir.Charge{Cost: leases.Cost, Workers: leases.Working + leases.Spare + leases.Leaving})
	}

	before := l.store.record(p.key)
	// After a crash, a session that was not saved locks the next one out until it lapses.
	if record.Listener != before.Listener {
		l.store.urgent = true
	}
	if !reflect.DeepEqual(record, before) {
		l.store.records[p.key] = record
		l.store.unsaved = true
	}
}

// save begins to write the state, if that is due.
func (l *Loop) save() {
	s := &l.store
	early := l.now.Before(s.next) && !s.urgent
	if !s.unsaved || s.saving || early {
		return
	}
	s.unsaved = false
	s.urgent = false
	s.saving = true
	state := s.snapshot()
	waiting := s.waiting
	s.waiting = nil
	l.effects.Go(func() {
		err := s.dir.Save(state)
		for _, saved := range waiting {
			saved <- err
		}
		l.post(stateSaved{err})
	})
}

type stateSaved struct{ err error }

func (f stateSaved) apply(l *Loop) {
	s := &l.store
	if s.err == nil {
		l.warn(f.err)
	}
	s.err = f.err
	spacing := saveSpacing
	if f.err != nil {
		s.unsaved = true
		spacing = saveRetry
	}
	s.saving = false
	s.next = l.now.Add(spacing)
	l.postAfter(spacing, saveSpacingEnded{})
}

// saveSpacingEnded only wakes the loop, which calls save after every fact.
type saveSpacingEnded struct{}

func (saveSpacingEnded) apply(*Loop) {}

// saveLast writes the state once the loop has stopped.
func (l *Loop) saveLast() {
	l.now = time.Now()
	l.warn(l.writeRunnerNotes(l.runTimes()))
	err := l.store.dir.Save(l.store.snapshot())
	for _, saved := range l.store.waiting {
		saved <- err
	}
	l.warn(err)
}
