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

func (s *store) paused(profile string) bool {
	if s.state.AllPaused {
		return !slices.Contains(s.state.Resumed, profile)
	}
	return slices.Contains(s.state.Paused, profile)
}

// setPaused pauses or resumes a profile, or all if none is named. The channel gets the result of saving that.
func (s *store) setPaused(profile string, paused bool) <-chan error {
	state := &s.state
	exceptions := &state.Paused
	if state.AllPaused {
		exceptions = &state.Resumed
	}
	*exceptions = slices.DeleteFunc(slices.Clone(*exceptions), func(name string) bool { return name == profile })
	switch {
	case profile == "":
		state.AllPaused, state.Paused, state.Resumed = paused, nil, nil
	case paused != state.AllPaused:
		*exceptions = append(*exceptions, profile)
	}
	saved := make(chan error, 1)
	s.waiting = append(s.waiting, saved)
	s.unsaved, s.urgent = true, true
	return saved
}

// forgetPauses drops what Pause and Resume have said about the profiles that a config lacks.
func (s *store) forgetPauses(configured []PoolConfig) {
	removed := func(name string) bool {
		return !slices.ContainsFunc(configured, func(p PoolConfig) bool { return p.Spec.Name == name })
	}
	for _, names := range []*[]string{&s.state.Paused, &s.state.Resumed} {
		if slices.ContainsFunc(*names, removed) {
			*names = slices.DeleteFunc(slices.Clone(*names), removed)
			s.unsaved = true
		}
	}
}

func (s *store) addScaleSet(set statedir.ScaleSet) {
	if !slices.Contains(s.state.ScaleSets, set) {
		s.state.ScaleSets, s.unsaved = append(slices.Clip(s.state.ScaleSets), set), true
	}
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
		Profile: p.key.profile, Scope: p.key.scope, ScaleSet: p.set.Name, RunnerGroup: p.set.RunnerGroup,
		Listener: p.report.Saved, Due: p.Due(), Backlog: p.Backlog(l.now),
		HandedBack: p.HandedBack(), Awaited: p.Awaited(l.now),
	}
	for _, leases := range p.claim.Leases {
		record.Charge = append(record.Charge, statedir.Charge{Cost: leases.Cost, Workers: leases.Working + leases.Spare + leases.Leaving})
	}
	// After a crash, a session that was not saved locks the next one out until it lapses.
	if record.Listener != l.store.records[p.key].Listener {
		l.store.urgent = true
	}
	if !reflect.DeepEqual(record, l.store.records[p.key]) {
		l.store.records[p.key], l.store.unsaved = record, true
	}
}

func (l *Loop) save() {
	s := &l.store
	early := l.now.Before(s.next) && !s.urgent
	if !s.unsaved || s.saving || early {
		return
	}
	s.unsaved, s.urgent, s.saving = false, false, true
	state, waiting := s.snapshot(), s.waiting
	s.waiting = nil
	l.effects.Go(func() {
		err := s.dir.Save(state)
		for _, saved := range waiting {
			saved <- err
		}
		l.post(func() {
			if s.err == nil {
				l.warn(err)
			}
			pause := saveSpacing
			if s.err = err; err != nil {
				s.unsaved, pause = true, saveRetry
			}
			s.saving = false
			s.next = l.now.Add(pause)
			l.after(pause, func() {}) // every fact is followed by a call of save
		})
	})
}

func (l *Loop) saveLast() {
	l.now = time.Now()
	l.warn(l.writeRunnerNotes(l.runTimes()))
	err := l.store.dir.Save(l.store.snapshot())
	for _, saved := range l.store.waiting {
		saved <- err
	}
	l.warn(err)
}
