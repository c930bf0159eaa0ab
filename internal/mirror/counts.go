package mirror

import (
	"cmp"
	"strings"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// A Use is something more that one worker's job has had of the mirror.
type Use struct {
	Worker, Profile string
	lifecycle.MirrorUse
}

// Observe learns the repository of each worker's job, under which its use is counted. It detaches a worker that has ended.
func (m *Mirror) Observe(e lifecycle.Event) {
	name := cmp.Or(e.Worker.Name, e.Job.Runner)
	repository := cmp.Or(e.Worker.Job.Repository, e.Job.Repository)
	if w := m.findWorker(name); w != nil && repository != "" {
		w.mu.Lock()
		w.repository = repository
		w.mu.Unlock()
	}
	// An adopted worker is destroyed by whichever backend of its engine listed it, and that one may not be wrapped.
	if e.Kind == lifecycle.WorkerEnded {
		m.Detach(name)
	}
}

func (w *worker) count(use lifecycle.MirrorUse) {
	w.mu.Lock()
	w.unsaved = w.unsaved.Plus(use)
	w.mu.Unlock()
	if tell := w.mirror.options.OnUse; tell != nil {
		tell(Use{Worker: w.Name, Profile: w.Profile, MirrorUse: use})
	}
}

func (w *worker) knowsRepository() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.repository != ""
}

func (w *worker) repositoryOrScope() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(w.repository, strings.Trim(w.scope.Path, "/"))
}

// moveUseTo adds what has not been saved yet to some totals.
func (w *worker) moveUseTo(all totals) {
	name := w.repositoryOrScope()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unsaved != (lifecycle.MirrorUse{}) {
		all[name] = all[name].Plus(w.unsaved)
	}
	w.unsaved = lifecycle.MirrorUse{}
}

// saveTotals writes the new uses to disk. Those of a worker wait until its repository is known, or it has gone.
func (m *Mirror) saveTotals() {
	m.mu.Lock()
	more := m.unsaved
	m.unsaved = totals{}
	for _, w := range m.workers {
		if w.knowsRepository() {
			w.moveUseTo(more)
		}
	}
	m.mu.Unlock()
	if len(more) == 0 {
		return
	}
	if err := addTotals(m.options.Dir, more); err != nil {
		m.warnings.add("", "the mirror's counts cannot be saved: "+err.Error())
	}
}
