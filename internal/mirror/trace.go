package mirror

import (
	"context"
	"iter"
	"net/url"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/internal/mirror/actions"
	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// maxActions is how many actions one job can teach the mirror. A job can forge the lines that name them.
const maxActions = 64

// Recorder returns a recorder that reads the output of attached workers on its way to another, which may be nil.
func (m *Mirror) Recorder(next lifecycle.Recorder) lifecycle.Recorder { return traceReader{m, next} }

type traceReader struct {
	mirror *Mirror
	next   lifecycle.Recorder
}

func (t traceReader) Record(ctx context.Context, r lifecycle.Recording) error {
	w := t.mirror.findWorker(r.Worker)
	if w != nil {
		r.Lines = w.reading(r.Lines)
	}
	if t.next != nil {
		return t.next.Record(ctx, r)
	}
	if w != nil {
		for range r.Lines("") { // reading them is all that is needed
		}
	}
	return nil
}

// reading returns the same lines, each of which the worker has read first.
func (w *worker) reading(lines func(after string) iter.Seq[backend.Line]) func(after string) iter.Seq[backend.Line] {
	return func(after string) iter.Seq[backend.Line] {
		return func(yield func(backend.Line) bool) {
			for line := range lines(after) {
				w.readLine(line.Text)
				if !yield(line) {
					return
				}
			}
		}
	}
}

func (w *worker) readLine(line string) {
	if action, ok := soughtAction(line); ok {
		w.noteAction(action)
	}
	if runnerlog.UpdateStarted(line) {
		w.mirror.warnings.add(w.Profile, "a runner updated itself, so its job's caches went straight to GitHub: use an image with a current runner")
	}
}

// soughtAction returns the action that a line of a runner's trace says it looks for in the mirror's folder.
func soughtAction(line string) (actions.Action, bool) {
	const before, after = "Check if action archive '", "' already exists in cache directory '" + scripts.ActionsMount + "'"
	if !strings.HasSuffix(line, after) {
		return actions.Action{}, false
	}
	trace, isTrace := runnerlog.ParseTrace(strings.TrimSuffix(line, after))
	name, isLookup := strings.CutPrefix(trace.Text, before)
	if !isTrace || !isLookup {
		return actions.Action{}, false
	}
	return actions.Parse(name)
}

// noteAction counts an action that the runner has looked for, and has the mirror fetch one that it lacks.
func (w *worker) noteAction(action actions.Action) {
	w.mu.Lock()
	isNew := !w.actionsSeen[action.String()] && len(w.actionsSeen) < maxActions
	if isNew {
		w.actionsSeen[action.String()] = true
	}
	w.mu.Unlock()
	if !isNew {
		return
	}

	site := actionsSite(w.scope)
	if size, found := w.mirror.actions.Use(site, action); found {
		w.count(lifecycle.MirrorUse{ActionHits: 1, HitBytes: size})
		return
	}
	w.count(lifecycle.MirrorUse{ActionMisses: 1})
	w.mirror.actions.Want(actions.Request{
		Site: site, Action: action, Transport: w.mirror.transportFor(w.Scope),
		MayFollow: func(to *url.URL) bool { return isOnSite(site, to) },
	})
}

// actionFailed logs an action that could not be fetched. That is no fault if it is private.
func (m *Mirror) actionFailed(action actions.Action, err error) {
	m.options.Logger.Debug("an action is not mirrored", "action", action.String(), "detail", err.Error())
	m.warnNotKept(err)
}
