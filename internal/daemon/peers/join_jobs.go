package peers

import (
	"cmp"
	"slices"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A jobKey identifies a job on any host.
type jobKey struct{ scope, ref string }

func keyOf(j history.Job) jobKey { return jobKey{j.Scope, j.Ref()} }

// joinSearch makes one search of the hosts' answers.
func joinSearch(q history.Query, answers []answer[jobAnswer]) (s Search) {
	var reports []jobreport.Report
	for _, a := range answers {
		host := Host{Name: a.value.Host, URL: a.peer.URL}
		if a.err != nil {
			host.Problem = a.err.Error()
			s.Unknown = append(s.Unknown, host)
			continue
		}
		if slices.ContainsFunc(s.Answered, func(h Host) bool { return h.Name == host.Name }) {
			if a.value.Report == nil {
				continue
			}
			// If it is the same host at another address, its jobs are dropped as repeats.
			host.Name = withAddress(host)
		}
		s.Answered = append(s.Answered, host)
		if a.value.Report != nil {
			report := *a.value.Report
			report.Host = host.Name
			reports = append(reports, report)
		}
	}
	s.Report = joinReports(q, reports)
	return s
}

// joinReports returns the report that one history with all the hosts' jobs would give, or nil.
// It lacks a job's details if its host gave those of another.
func joinReports(q history.Query, reports []jobreport.Report) *jobreport.Report {
	matches := distinctMatches(reports)
	var jobs []history.Job
	for _, m := range matches {
		jobs = append(jobs, m.Job)
	}
	slices.SortFunc(jobs, byFirstSeen)
	jobs = q.Narrow(jobs)
	if len(jobs) == 0 {
		return joblessWorker(reports)
	}

	var joined jobreport.Report
	shown := 0
	if len(jobs) > 1 {
		shown = jobreport.FirstFailure(jobs)
	}
	if shown >= 0 {
		joined = detailsOf(matches[keyOf(jobs[shown])], reports)
	}
	joined.Matches = nil
	if len(jobs) > 1 || joined.Job == nil {
		for _, j := range jobs {
			joined.Matches = append(joined.Matches, matches[keyOf(j)])
		}
	}
	joined.Unconfirmed = slices.ContainsFunc(reports, func(r jobreport.Report) bool { return r.Unconfirmed }) && jobs[0].CheckRunID != q.CheckRunID
	return &joined
}

// joblessWorker returns the report of a worker that has had no job, or nil.
func joblessWorker(reports []jobreport.Report) *jobreport.Report {
	for _, r := range reports {
		if len(matchesOf(r)) == 0 {
			return &r
		}
	}
	return nil
}

func byFirstSeen(a, b history.Job) int {
	return cmp.Or(a.Seen.Compare(b.Seen), cmp.Compare(a.Ref(), b.Ref()))
}

// distinctMatches has each job once. Several hosts know of a job whose assignment lapsed.
func distinctMatches(reports []jobreport.Report) map[jobKey]jobreport.Match {
	matches := map[jobKey]jobreport.Match{}
	for _, r := range reports {
		for _, m := range matchesOf(r) {
			m.Host = r.Host
			if other, known := matches[keyOf(m.Job)]; !known || supersedes(m.Job, other.Job) {
				matches[keyOf(m.Job)] = m
			}
		}
	}
	return matches
}

// supersedes reports whether one host's record of a job says more than another's: it ran the job, or else heard of it later.
func supersedes(j, other history.Job) bool {
	ran, otherRan := j.Runner != "", other.Runner != ""
	if ran != otherRan {
		return ran
	}
	return j.Seen.After(other.Seen)
}

// matchesOf returns a report's jobs, be they one or several.
func matchesOf(r jobreport.Report) []jobreport.Match {
	if len(r.Matches) == 0 && r.Job != nil {
		return []jobreport.Match{{Job: *r.Job, FailedStep: r.FailedStep, Host: r.Host}}
	}
	return r.Matches
}

// detailsOf returns the report that has a job's details, or an empty one.
func detailsOf(m jobreport.Match, reports []jobreport.Report) jobreport.Report {
	for _, r := range reports {
		if r.Host == m.Host && r.Job != nil && keyOf(*r.Job) == keyOf(m.Job) {
			return r
		}
	}
	return jobreport.Report{}
}

// Jobs returns the jobs that were found, oldest first.
func (s Search) Jobs() []jobreport.Match {
	if s.Report == nil {
		return nil
	}
	return matchesOf(*s.Report)
}
