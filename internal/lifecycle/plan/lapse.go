package plan

import (
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// jobKey tells jobs apart. A job may get another ID when it is assigned again.
type jobKey struct {
	run  int64
	name string
}

// trackLapses notes which jobs have lapsed here and have not been heard of since.
func (p *Pool) trackLapses(job github.Job, now time.Time) {
	d := &p.Demand
	key := jobKey{job.RunID, job.Name}
	if job.Result != github.ResultLapsed {
		delete(d.backlog.lapsed, key)
		return
	}
	if d.backlog.lapsed == nil {
		d.backlog.lapsed = map[jobKey]struct{}{}
	}
	d.backlog.lapsed[key] = struct{}{}
	d.backlog.changedAt = now
	// A new session also brings the news of earlier lapses.
	if d.Known && now.Sub(d.backlog.sessionSince) > backlogGoneAfter {
		d.backlog.jobs = max(d.backlog.jobs, 1)
	}

	// GitHub would have given the job to any runner that it knew to be idle.
	for _, w := range p.workersIn(lifecycle.Idle) {
		if now.Sub(w.Since) > backlogGoneAfter {
			w.registration.unlisted = true
		}
	}
}

// awaitsJobNews reports that it is too soon to tell whether the jobs that lapsed here have come back.
func (p *Pool) awaitsJobNews(c *clock) bool {
	return !c.reached(p.Demand.backlog.changedAt.Add(newsDelay))
}
