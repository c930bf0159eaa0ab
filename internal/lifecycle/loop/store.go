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
	// spacingPerPool makes that longer above 1,000 pools. A write holds every pool, and would else take ever more of the CPU.
	spacingPerPool = saveSpacing / 1000
	saveRetry      = 10 * time.Second
)

// store is the state directory's content as it should be. It is written behind
// the loop, so that no launch waits for a disk.
type store struct {
	dir     *statedir.Dir
	state   statedir.State
	records map[poolKey]statedir.Pool
	// sorted holds the keys of records in the order of the file. It is out of date if it is not as long as records.
	sorted []poolKey
	// scaleSets holds each of state.ScaleSets.
	scaleSets map[statedir.ScaleSet]bool
	// awaitedBefore names the workers that jobs were waiting for when the last process saved its state.
	awaitedBefore map[poolKey][]string

	unsaved bool
	urgent  bool // the next write does not wait for the spacing to end
	saving  bool
	next    time.Time // when the spacing after the last write ends
	err     error
	waiting []chan error // for the next write
}

func newStore(dir *statedir.Dir) store {
	s := store{
		dir:           dir,
		state:         dir.State,
		records:       map[poolKey]statedir.Pool{},
		scaleSets:     map[statedir.ScaleSet]bool{},
		awaitedBefore: map[poolKey][]string{},
	}
	for _, set := range dir.State.ScaleSets {
		s.scaleSets[set] = true
	}
	for _, record := range dir.State.Pools {
		key := poolKey{record.Profile, record.Scope}
		s.records[key] = record
		s.awaitedBefore[key] = record.Awaited
	}
	return s
}

func (s *store) record(key poolKey) statedir.Pool { return s.records[key] }

func (s *store) addScaleSet(set statedir.ScaleSet) {
	if !s.scaleSets[set] {
		s.scaleSets[set] = true
		s.state.ScaleSets = append(s.state.ScaleSets, set)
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
	if len(s.sorted) != len(s.records) {
		s.sorted = slices.SortedFunc(maps.Keys(s.records), func(a, b poolKey) int {
			return cmp.Or(cmp.Compare(a.profile, b.profile), cmp.Compare(a.scope, b.scope))
		})
	}
	state := s.state
	state.Pools = make([]statedir.Pool, len(s.sorted))
	for i, key := range s.sorted {
		state.Pools[i] = s.records[key]
	}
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
	spacing := max(saveSpacing, spacingPerPool*time.Duration(len(s.records)))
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
