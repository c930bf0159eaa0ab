package github

import (
	"fmt"
	"reflect"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

// report tells the pool all that is known, unless it has heard just that.
func (w *watch) report(events []JobEvent) {
	now := time.Now()
	r := Report{
		ScaleSetID:        w.setID,
		Unfamiliar:        w.unfamiliar,
		Saved:             w.saved.String(),
		Connected:         w.sessions > 0,
		Assigned:          w.demand.assigned(now),
		Draining:          w.draining,
		Reconnects:        max(w.sessions-1, 0),
		CredentialExpires: w.scope.client.TokenExpires(),
		Err:               w.fault(),
		Warnings:          w.warnings(now),
	}
	if len(events) == 0 && sameState(r, w.last) {
		return
	}
	w.last = r
	r.Events = events
	w.deliver(r)
}

func sameState(a, b Report) bool {
	sameErr := fmt.Sprint(a.Err) == fmt.Sprint(b.Err)
	a.Err, b.Err = nil, nil
	return sameErr && reflect.DeepEqual(a, b)
}

func (w *watch) fault() error {
	if w.err != nil {
		return w.err
	}
	if err := w.acquireErr.Load(); err != nil {
		return *err
	}
	if w.throttled.Load() > 0 {
		return w.scope.explain(&scaleset.Error{Throttled: true})
	}
	return nil
}

func (w *watch) warnings(now time.Time) []string {
	var warnings []string
	if len(w.dropped) > 0 {
		warnings = append(warnings, fmt.Sprintf("the server dropped the labels %q, so jobs that ask for them will not arrive: "+
			"Enterprise Server before 3.21 needs the feature flag DistributedTask.AllowRunnerScaleSetCustomLabels", w.dropped))
	}
	if w.demand.undercounted(now) && !w.demand.eventsBehind {
		warnings = append(warnings, "GitHub's statistics show fewer jobs than it has assigned, so PitCrew counts the assigned jobs instead")
	}
	if w.updateErr != nil {
		warnings = append(warnings, "the runners' self-update setting is not applied yet: "+w.updateErr.Error())
	}
	return warnings
}
