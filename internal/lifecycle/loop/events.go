package loop

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// withheldDelay keeps quiet about the moment between one job's end and the next one's start.
const withheldDelay = 2 * time.Second

// emitted is what observers were last told about a pool.
type emitted struct {
	health        lifecycle.Health
	warnings      []string
	withheldSince time.Time
	handedBack    bool
}

// emitChanges emits what has changed in a pool. It returns when to call it again,
// if that is not at the next fact.
func (l *Loop) emitChanges(p *pool) (again time.Time) {
	l.emitWorkerChanges(p)
	health := l.health(p)
	l.emitWarnings(p, health)
	if p.HandedBack() && !p.emitted.handedBack {
		l.emit(p, lifecycle.Event{Kind: lifecycle.Notice, Message: "jobs wait on GitHub until a worker is ready for them, and keep their place in line"})
	}
	p.emitted.handedBack = p.HandedBack()
	return l.emitHealth(p, health)
}

func (l *Loop) emitWorkerChanges(p *pool) {
	for _, change := range p.Changes() {
		e := lifecycle.Event{Kind: lifecycle.WorkerChanged, Worker: workerStatus(&change.Worker)}
		if change.Ended {
			e.Kind = lifecycle.WorkerEnded
			p.exits[e.Worker.Cause]++
		}
		l.emit(p, e)
	}
}

func (l *Loop) emitWarnings(p *pool, health lifecycle.Health) {
	warnings := p.warnings(health)
	for _, warning := range warnings {
		if !slices.Contains(p.emitted.warnings, warning) {
			l.emit(p, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
		}
	}
	p.emitted.warnings = warnings
}

func (l *Loop) emitHealth(p *pool, health lifecycle.Health) (again time.Time) {
	last := &p.emitted
	switch {
	case health.Condition != lifecycle.Withheld:
		last.withheldSince = time.Time{}
	case last.withheldSince.IsZero():
		last.withheldSince = l.now
	}
	if due := last.withheldSince.Add(withheldDelay); l.now.Before(due) {
		return due
	}
	if healthChanged(health, last.health) {
		last.health = health
		l.emit(p, lifecycle.Event{Kind: lifecycle.PoolChanged, Health: l.withAdmissionDetail(p, health)})
	}
	return time.Time{}
}

// healthChanged reports whether the difference is worth an event.
func healthChanged(now, before lifecycle.Health) bool {
	switch {
	case now.Condition != before.Condition:
		return true
	case now.Condition == lifecycle.Ready:
		return false
	case now.Condition == lifecycle.Failing:
		return now.Reason != before.Reason || now.Detail != before.Detail
	default:
		return now.Reason != before.Reason
	}
}

var jobEventKinds = map[github.JobEventKind]lifecycle.EventKind{
	github.JobAssigned:  lifecycle.JobAssigned,
	github.JobStarted:   lifecycle.JobStarted,
	github.JobCompleted: lifecycle.JobCompleted,
}

func (l *Loop) emitJobEvents(p *pool, events []github.JobEvent) {
	for _, e := range events {
		if kind, known := jobEventKinds[e.Kind]; known {
			queued := kind == lifecycle.JobAssigned && p.fullness.MayHaveQueued(l.now)
			l.emit(p, lifecycle.Event{Kind: kind, Job: e.Job, MayHaveQueued: queued})
		}
	}
}
