package resttest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Run is a run of a workflow. It is out of sight until it is created, and in progress while it Takes.
type Run struct {
	// Workflow is the name of a file that has been pushed.
	Workflow string
	// Event, Conclusion, Branch and Actor are "schedule", "success", the default branch and [Login] if empty.
	Event, Conclusion, Branch, Actor string
	// Created is now if zero.
	Created time.Time
	Takes   time.Duration
	Inputs  map[string]string
	// ID and Attempt are set by the server.
	ID      int64
	Attempt int

	workflowID int64
	url        string
	started    time.Time
}

// AddRun adds a run and returns its id.
func (r *Repo) AddRun(run Run) int64 {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.addRun(run).ID
}

// Runs returns the runs of the workflow with a file name, in the order in which they were added.
func (r *Repo) Runs(file string) []Run {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	var runs []Run
	for _, run := range r.runs {
		if run.Workflow == file {
			runs = append(runs, *run)
		}
	}
	return runs
}

func (r *Repo) addRun(run Run) *Run {
	run.ID = r.server.newID()
	run.Attempt = 1
	run.workflowID = r.workflow(run.Workflow).id
	run.Event = cmp.Or(run.Event, "schedule")
	run.Conclusion = cmp.Or(run.Conclusion, "success")
	run.Branch = cmp.Or(run.Branch, r.opts.DefaultBranch)
	run.Actor = cmp.Or(run.Actor, Login)
	run.Created = cmp.Or(run.Created, time.Now())
	run.started = run.Created
	run.url = fmt.Sprint(r.url(), "/actions/runs/", run.ID)
	r.runs = append(r.runs, &run)
	return &run
}

// newestRuns returns the runs in sight that keep accepts, newest first.
func (r *Repo) newestRuns(keep func(*Run) bool) []*Run {
	now := time.Now()
	runs := slices.DeleteFunc(slices.Clone(r.runs), func(run *Run) bool { return run.Created.After(now) || !keep(run) })
	slices.SortFunc(runs, func(a, b *Run) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID)) })
	return runs
}

func (run *Run) done() bool { return time.Since(run.started) >= run.Takes }

// progress returns what GitHub shows of a run now.
func (run *Run) progress() (status, conclusion string, updated time.Time) {
	if run.done() {
		return "completed", run.Conclusion, run.started.Add(run.Takes)
	}
	return "in_progress", "", run.started
}

func (run *Run) json() object {
	status, conclusion, updated := run.progress()
	o := object{
		"id": run.ID, "workflow_id": run.workflowID, "path": Dir + run.Workflow, "event": run.Event, "status": status, "conclusion": nil,
		"head_branch": run.Branch, "run_attempt": run.Attempt, "html_url": run.url, "actor": object{"login": run.Actor},
		"created_at": stamp(run.Created), "run_started_at": stamp(run.started), "updated_at": stamp(updated),
	}
	if conclusion != "" {
		o["conclusion"] = conclusion
	}
	return o
}

// jobJSON is a run's one job, which takes as long as the run does.
func (run *Run) jobJSON() object {
	job := object{"run_id": run.ID, "started_at": stamp(run.started)}
	if run.done() {
		job["completed_at"] = stamp(run.started.Add(run.Takes))
	}
	return job
}

func (s *Server) runRoutes() []route {
	const one = repoPath + "/actions/runs/{run}"
	return []route{
		{"GET " + repoPath + "/actions/runs", ActionsRead, func(r *request) reply { return listRuns(r, nil) }},
		{"GET " + one, ActionsRead, withRun(func(run *Run) reply { return ok(run.json()) })},
		{"GET " + one + "/jobs", ActionsRead, func(r *request) reply {
			return withRun(func(run *Run) reply { return paged(r, "jobs", []*Run{run}, (*Run).jobJSON) })(r)
		}},
		{"POST " + one + "/cancel", ActionsWrite, withRun(cancel)},
		{"POST " + one + "/rerun", ActionsWrite, withRun(s.rerun)},
		{"POST " + one + "/rerun-failed-jobs", ActionsWrite, withRun(func(run *Run) reply {
			if run.Conclusion == "success" {
				return refuse(http.StatusForbidden, "This workflow run cannot be retried")
			}
			return s.rerun(run)
		})},
	}
}

func withRun(handle func(*Run) reply) func(*request) reply {
	return func(r *request) reply {
		runs := r.repo.newestRuns(func(run *Run) bool { return strconv.FormatInt(run.ID, 10) == r.PathValue("run") })
		if len(runs) == 0 {
			return notFound()
		}
		return handle(runs[0])
	}
}

// listRuns lists the runs of a workflow, or with nil, of the repository.
func listRuns(r *request, w *listedWorkflow) reply {
	q := r.URL.Query()
	since, err := time.Parse(">="+time.RFC3339, q.Get("created"))
	if q.Has("created") && err != nil {
		return unprocessable("the simulator reads only created=>=TIME")
	}
	fits := func(key string, values ...string) bool { return !q.Has(key) || slices.Contains(values, q.Get(key)) }
	runs := r.repo.newestRuns(func(run *Run) bool {
		status, conclusion, _ := run.progress()
		return (w == nil || w.id == run.workflowID) && !run.Created.Before(since) &&
			fits("event", run.Event) && fits("branch", run.Branch) && fits("actor", run.Actor) && fits("status", status, conclusion)
	})
	total := len(runs)
	if slices.ContainsFunc(strings.Fields("event branch actor status created"), q.Has) {
		runs = runs[:min(total, 1000)]
	}
	rep := paged(r, "workflow_runs", runs, (*Run).json)
	rep.body.(object)["total_count"] = total
	return rep
}

func cancel(run *Run) reply {
	if run.done() {
		return refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	run.Takes = time.Since(run.started)
	run.Conclusion = "cancelled"
	return reply{status: http.StatusAccepted, body: object{}}
}

func (s *Server) rerun(run *Run) reply {
	if !run.done() {
		return refuse(http.StatusForbidden, "This workflow is already running")
	}
	if time.Since(run.Created) > 30*24*time.Hour {
		return refuse(http.StatusForbidden, "Unable to retry this workflow run because it was created over a month ago")
	}
	run.Attempt++
	run.started = time.Now()
	run.Takes = s.opts.RunTakes
	run.Conclusion = cmp.Or(s.opts.Conclusion, "success")
	return created(object{})
}
