package loop

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/github"
)

const listenRetryCap = 30 * time.Second

// session is one call of Listen, through which GitHub tells a pool of its jobs.
type session struct {
	listener   github.Listener
	set        github.ScaleSet
	cancel     context.CancelFunc
	closing    bool
	capacity   chan int // holds the latest value only
	advertised int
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
	canStartJobs := p.Listed && p.Rollout.Newest != nil && p.grant.Advertise > 0
	if p.listening() && canStartJobs {
		p.session.advertise(p.Advertised(p.grant.Advertise, l.now))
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
		l.postTo(p, sessionEnded{s, err})
	})
}

type sessionEnded struct {
	session *session
	err     error
}

func (f sessionEnded) applyTo(l *Loop, p *pool) {
	p.session = nil
	p.SessionEnded(p.report.Err, l.now)
	p.report = github.Report{Saved: p.report.Saved, CredentialExpires: p.report.CredentialExpires}
	if !f.session.closing {
		p.report.Err = f.err
		p.listenRetry.Fail(p.Key, listenRetryCap, l.now)
	}
}

// reporter returns the function that posts a session's reports. After the first about a
// scale set it waits for the pool's plan, which may close the session before it asks for a job.
func (l *Loop) reporter(ctx context.Context, p *pool, s *session) func(github.Report) {
	var scaleSet int64
	return func(r github.Report) {
		received := reportReceived{s, r}
		if r.ScaleSetID == scaleSet {
			l.postTo(p, received)
			return
		}
		scaleSet = r.ScaleSetID
		stepped := make(chan struct{})
		l.post(firstReportReceived{p, received, stepped})
		select {
		case <-stepped:
		case <-ctx.Done():
		}
	}
}

type firstReportReceived struct {
	pool     *pool
	received reportReceived
	stepped  chan<- struct{}
}

func (f firstReportReceived) apply(l *Loop) {
	f.received.applyTo(l, f.pool)
	l.step(f.pool)
	close(f.stepped)
}

type reportReceived struct {
	session *session
	report  github.Report
}

func (f reportReceived) applyTo(l *Loop, p *pool) {
	r := f.report
	l.emitJobEvents(p, r.Events)
	if f.session.closing {
		p.ListenerReported(github.Report{Events: r.Events}, l.now)
		if sameScaleSet(f.session.set, p.set) {
			p.report.Saved = r.Saved
		}
		return
	}
	p.ListenerReported(r, l.now)
	if r.Saved == "" {
		r.Saved = p.report.Saved
	}
	r.Events = nil
	p.report = r
}

// listening reports that the pool has a session, and is not closing it.
func (p *pool) listening() bool { return p.session != nil && !p.session.closing }

// advertised is the capacity that the pool asks GitHub for. Zero means that it is not asking.
func (p *pool) advertised() int {
	if !p.listening() {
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
