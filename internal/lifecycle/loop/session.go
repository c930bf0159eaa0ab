package loop

import (
	"context"
	"reflect"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const listenRetryCap = 30 * time.Second

// session is one call of Listen.
type session struct {
	listener   github.Listener
	set        github.ScaleSet
	cancel     context.CancelFunc
	closing    bool
	capacity   chan int // holds the latest value only
	advertised int
}

// updateListener gives a pool a listener for its scale set as it should be now.
func (l *Loop) updateListener(p *pool) {
	if p.scope == nil || p.listener != nil && p.set.SelfUpdate == p.Rollout.SelfUpdate() && !p.specChanged {
		return
	}
	set := github.ScaleSet{Name: plan.ScaleSetName(p.key.profile, l.fleet.Instance), Labels: p.Spec.AllLabels(), RunnerGroup: p.Spec.RunnerGroup, SelfUpdate: p.Rollout.SelfUpdate()}
	if p.removed() && p.set.Name != "" {
		set.Name = p.set.Name
	}
	p.specChanged = false
	if p.listener != nil && reflect.DeepEqual(set, p.set) {
		return
	}
	if set.Name != p.set.Name || set.RunnerGroup != p.set.RunnerGroup {
		p.report = github.Report{}
	}
	p.listener, p.set, p.listenRetry.Until = p.scope.Listener(set), set, time.Time{}
	l.store.addScaleSet(statedir.ScaleSet{Scope: p.key.scope, Name: set.Name, RunnerGroup: set.RunnerGroup})
	if s := p.session; s != nil {
		s.close()
	}
}

// updateSession holds a message session while the pool takes jobs. A pool that
// does not closes its session, as advertising 0 would strand them. It returns
// when to call it again, if that is not at the next fact.
func (l *Loop) updateSession(p *pool) (again time.Time) {
	wanted := p.WantsSession(l.now)
	switch s := p.session; {
	case s != nil && !wanted:
		s.close()
	case s == nil && wanted && l.now.Before(p.listenRetry.Until):
		return p.listenRetry.Until
	case s == nil && wanted:
		l.listen(p)
	}
	// Signing in goes on beside the first pull, but no job is asked for until it could be started.
	if s := p.session; s != nil && !s.closing && p.Listed && p.Rollout.Current != nil && p.grant.Advertise > 0 {
		s.advertise(p.Advertised(p.grant.Advertise, l.now))
	}
	return time.Time{}
}

func (l *Loop) listen(p *pool) {
	ctx, cancel := context.WithCancel(l.ctx)
	s := &session{listener: p.listener, set: p.set, cancel: cancel, capacity: make(chan int, 1)}
	p.session = s
	req := github.ListenRequest{
		Saved:    p.report.Saved,
		Capacity: s.capacity,
		Report:   l.reporter(ctx, p, s),
	}
	l.effects.Go(func() {
		defer cancel()
		err := s.listener.Listen(ctx, req)
		l.tell(p, func() {
			p.session = nil
			p.SessionEnded(p.report.Err, l.now)
			p.report = github.Report{Saved: p.report.Saved, CredentialExpires: p.report.CredentialExpires}
			if !s.closing {
				p.report.Err = err
				p.listenRetry.Fail(p.Key, listenRetryCap, l.now)
			}
		})
	})
}

// reporter returns the function that takes in a session's reports. At the first news of
// a scale set it waits for the pool's plan, which may close the session before it asks for a job.
func (l *Loop) reporter(ctx context.Context, p *pool, s *session) func(github.Report) {
	var scaleSet int64
	return func(r github.Report) {
		if r.ScaleSetID == scaleSet {
			l.tell(p, func() { l.takeReport(p, s, r) })
			return
		}
		scaleSet = r.ScaleSetID
		planned := make(chan struct{})
		l.tell(p, func() {
			l.takeReport(p, s, r)
			l.step(p)
			close(planned)
		})
		select {
		case <-planned:
		case <-ctx.Done():
		}
	}
}

var jobEventKinds = map[github.JobEventKind]lifecycle.EventKind{
	github.JobAssigned: lifecycle.JobAssigned, github.JobStarted: lifecycle.JobStarted, github.JobCompleted: lifecycle.JobCompleted,
}

func (l *Loop) takeReport(p *pool, s *session, r github.Report) {
	for _, e := range r.Events {
		if kind, known := jobEventKinds[e.Kind]; known {
			queued := kind == lifecycle.JobAssigned && p.fullness.MayHaveQueued(l.now)
			l.emit(p, lifecycle.Event{Kind: kind, Job: e.Job, MayHaveQueued: queued})
		}
	}
	if s.closing {
		p.Heard(github.Report{Events: r.Events}, l.now)
		if s.set.Name == p.set.Name && s.set.RunnerGroup == p.set.RunnerGroup {
			p.report.Saved = r.Saved
		}
		return
	}
	p.Heard(r, l.now)
	if r.Saved == "" {
		r.Saved = p.report.Saved
	}
	r.Events = nil
	p.report = r
}

// advertised is the capacity that the pool asks GitHub for. Zero means that it is not asking.
func (p *pool) advertised() int {
	if p.session == nil || p.session.closing {
		return 0
	}
	return p.session.advertised
}

func (s *session) close() {
	s.closing = true
	s.cancel()
}

func (s *session) advertise(n int) {
	if n == s.advertised {
		return
	}
	s.advertised = n
	select {
	case <-s.capacity:
	default:
	}
	s.capacity <- n
}
