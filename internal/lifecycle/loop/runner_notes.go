package loop

import (
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// noteWait is how long a registration waits for a stalled disk to take its note.
	noteWait = 50 * time.Millisecond
	// runTimeEvery is the most of a job's run time that a crash forgets.
	runTimeEvery = time.Minute
)

// formerRunner is what an earlier process noted of a runner.
type formerRunner struct {
	statedir.Runner
	// withoutWorker reports that no worker was listed for it, so that it is being removed.
	withoutWorker bool
}

func (l *Loop) readRunnerNotes() {
	notes, err := l.store.dir.Runners()
	l.warn(err)
	l.formerRunners = map[string]*formerRunner{}
	for _, note := range notes {
		if plan.Owns(l.owner, note.Name) {
			l.formerRunners[note.Name] = &formerRunner{Runner: note}
		}
	}
}

// removeFormerRunners has the noted runners removed that the listings show no worker for.
func (l *Loop) removeFormerRunners() {
	for name, r := range l.formerRunners {
		if r.withoutWorker {
			continue
		}
		p := l.ensurePool(poolKey{r.Profile, r.Scope})
		if l.workersKnown(p) {
			r.withoutWorker = true
			p.AdoptRunnerWithLease(name, l.now)
		}
	}
}

func (l *Loop) runnerNote(p *pool, w *plan.Worker) statedir.Runner {
	return statedir.Runner{Name: w.Name, Profile: p.key.profile, Scope: p.key.scope, Ran: w.RunTime(l.now)}
}

// noteBeforeRegistering writes a runner's note. Without one, a crash can leave
// the runner until an audit finds it, which is no reason to hold up a job.
func (l *Loop) noteBeforeRegistering(note statedir.Runner) {
	written := make(chan struct{})
	l.effects.Go(func() {
		defer close(written)
		_ = l.store.dir.NoteRunner(note) // saving the state reports a directory that cannot be written
	})
	select {
	case <-written:
	case <-time.After(noteWait):
	}
}

// runTimes returns the notes of the busy workers, as of now.
func (l *Loop) runTimes() []statedir.Runner {
	var notes []statedir.Runner
	for _, p := range l.pools {
		for _, w := range p.Workers {
			if w.State == lifecycle.Busy {
				notes = append(notes, l.runnerNote(p, w))
			}
		}
	}
	return notes
}

// writeRunnerNotes stops at the first error.
func (l *Loop) writeRunnerNotes(notes []statedir.Runner) error {
	for _, note := range notes {
		if err := l.store.dir.NoteRunner(note); err != nil {
			return err
		}
	}
	return nil
}

// saveRunTimes notes how long jobs have run, now and again, for job_timeout to go on from after a crash.
func (l *Loop) saveRunTimes() {
	if notes := l.runTimes(); len(notes) > 0 {
		l.effects.Go(func() { _ = l.writeRunnerNotes(notes) }) // as for noteBeforeRegistering
	}
	l.postAfter(runTimeEvery, runTimesDue{})
}

type runTimesDue struct{}

func (runTimesDue) apply(l *Loop) { l.saveRunTimes() }
