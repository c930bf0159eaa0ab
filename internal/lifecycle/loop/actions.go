package loop

import "github.com/pitcrew/pitcrew/internal/lifecycle/plan"

// perform begins the I/O of an action, if it has any.
func (l *Loop) perform(p *pool, a plan.Action) {
	switch w := a.Worker; a.Verb {
	case plan.Prepare, plan.Park, plan.Unpark:
		l.prepare(p, w, a.Verb)
	case plan.Register:
		l.register(p, w)
	case plan.Launch:
		l.launch(p, w)
	case plan.Abort:
		l.abort(p, w)
	case plan.Deregister:
		l.deregister(p, w)
	case plan.Destroy:
		l.destroy(p, w)
	case plan.Forget:
		l.forget(p, w)
	case plan.Resolve:
		l.resolve(p, a.Refresh)
	case plan.Audit:
		l.audit(p)
	case plan.Inspect:
		l.inspect(p, w)
	}
}
