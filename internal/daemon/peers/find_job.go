package peers

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// maxCodes is the most bytes in a peer's job's id and codes together.
const maxCodes = 400

// A jobAnswer is what one host has for an id or a link.
type jobAnswer struct {
	// Host is the name of the host that answers.
	Host string `json:"host"`
	// Report is nil if its history has nothing.
	Report *jobreport.Report `json:"report"`
}

// A Search is what a group's hosts have for an id or a link.
type Search struct {
	// Report is nil if no host that answered has anything. It names the host of each job.
	Report *jobreport.Report
	// Answered are the hosts that were searched, and Unknown those that could not be. None has a Status.
	Answered, Unknown []Host
}

// A FindFunc looks in this host's history. It fails with history.ErrNotFound if there is nothing.
type FindFunc func(context.Context, history.Query) (jobreport.Report, error)

// FindJob looks for an id or a link on every host. It stops waiting once a host has the one job that is meant.
// An error means that the text is no id or link.
func (g Group) FindJob(ctx context.Context, text string, local FindFunc) (Search, error) {
	q, err := history.ParseQuery(text)
	if err != nil {
		return Search{}, err
	}
	var here answer[jobAnswer]
	here.value, here.err = findHere(ctx, g.Name, q, local)
	if isComplete(q, here.value.Report) {
		return joinSearch(q, []answer[jobAnswer]{here}), nil
	}
	ctx, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	others := askAll(ctx, g, func(ctx context.Context, p Peer) (jobAnswer, error) {
		found, err := getJob(ctx, p, text)
		if isComplete(q, found.Report) {
			stopAsking()
		}
		return found, err
	})
	if i := slices.IndexFunc(others, func(a answer[jobAnswer]) bool { return isComplete(q, a.value.Report) }); i >= 0 {
		return joinSearch(q, others[i:i+1]), nil
	}
	return joinSearch(q, withHostOnce(here, others)), nil
}

func findHere(ctx context.Context, name string, q history.Query, find FindFunc) (jobAnswer, error) {
	report, err := find(ctx, q)
	switch {
	case errors.Is(err, history.ErrNotFound):
		return jobAnswer{Host: name}, nil
	case err != nil:
		return jobAnswer{Host: name}, err
	}
	return jobAnswer{Host: name, Report: &report}, nil
}

func getJob(ctx context.Context, p Peer, text string) (jobAnswer, error) {
	found, err := get[jobAnswer](ctx, p, jobPath+"?id="+url.QueryEscape(text))
	if err == nil && !isJobAnswer(found) {
		err = errNonsense
	}
	if err != nil {
		return jobAnswer{Host: p.address()}, err
	}
	return found, nil
}

// isJobAnswer reports whether a manager could have given an answer. Any other JSON would read as a host that lacks the job.
func isJobAnswer(a jobAnswer) bool {
	if a.Host == "" || len(a.Host) > maxName {
		return false
	}
	r := a.Report
	if r == nil {
		return true
	}
	// These go in a table's columns, where one long text would widen every row.
	badJob := func(m jobreport.Match) bool {
		return m.Job.Ref() == "" || len(m.Job.Ref())+len(m.Job.Result)+len(m.Job.State)+len(m.Job.Cause) > maxCodes
	}
	badStep := func(s history.Step) bool { return len(s.Result) > maxCodes }
	jobs := matchesOf(*r)
	return (len(jobs) > 0 || r.Worker != nil) && len(jobs) <= maxJobs && !slices.ContainsFunc(jobs, badJob) && !slices.ContainsFunc(r.Steps, badStep)
}

// isComplete reports whether a host ran the one job or worker that a query means, so that no other can add to it.
func isComplete(q history.Query, r *jobreport.Report) bool {
	if r == nil || r.Worker == nil || len(r.Matches) > 0 {
		return false
	}
	job := cmp.Or(r.Job, &history.Job{})
	isNamed := q.Ref != "" && (r.Worker.Name == q.Ref || job.ID == q.Ref)
	isLinked := q.CheckRunID != 0 && job.CheckRunID == q.CheckRunID
	return isNamed || isLinked
}
