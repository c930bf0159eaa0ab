package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A jobView shows a job and its worker, either of which may be missing.
type jobView struct {
	Title, Profile, Scope string
	Job                   *jobRow
	Worker                *history.Worker
	// Run is the address of its run on GitHub, and Output that of its steps' output. Both may be empty.
	Run, Output string
	// Why is the pool's reason, while the job waits.
	Why string
	// Killed reports that its worker's end was a fault.
	Killed   bool
	Timeline bar
	// Steps is nil unless there is both a job and a worker.
	Steps  *stepsView
	Charts []chart
	// Mirror is zero if the job made no use of the mirror.
	Mirror lifecycle.MirrorUse
	Log    logView
}

func (c *Handler) find(r *http.Request) (history.Entry, error) {
	if c.History == nil {
		return history.Entry{}, &problemError{http.StatusNotFound, "History is off", "To keep jobs and their logs, remove history: off from the config and restart the manager."}
	}
	return c.History.Find(r.Context(), r.PathValue("ref"))
}

func (c *Handler) job(r *http.Request) (page, error) {
	entry, err := c.find(r)
	if err != nil {
		return page{}, err
	}
	v := newJobView(entry, time.Now())
	changing := entry.Job != nil && entry.Job.State != history.JobEnded
	if entry.Job != nil && entry.Job.State == history.JobWaiting {
		v.Why = c.why(r, *entry.Job)
	}
	if w := entry.Worker; w != nil {
		v.Steps, v.Charts, err = c.stepsAndCharts(r.Context(), entry.Job, *w)
		if err != nil {
			return page{}, err
		}
		v.Mirror, err = c.History.MirrorUse(r.Context(), w.Name)
		if err != nil {
			return page{}, err
		}
		v.Log, err = c.log(r, w.Name)
		if err != nil {
			return page{}, err
		}
		changing = (changing || w.Ended.IsZero() || !v.Log.Done) && v.Log.Later == ""
	}
	p := page{Title: v.Title, Section: "jobs", Content: v}
	if changing {
		p.Live = fmt.Sprintf("%s?after=%d", jobPath(r.PathValue("ref")), v.Log.Next)
	}
	return p, nil
}

// stepsAndCharts returns what a worker did and what it used. Without a job, there are no steps.
func (c *Handler) stepsAndCharts(ctx context.Context, j *history.Job, w history.Worker) (*stepsView, []chart, error) {
	samples, err := c.History.Samples(ctx, w.Name)
	if err != nil || j == nil {
		return nil, useCharts(samples, w.Resources, period{}), err
	}
	list, err := c.History.Steps(ctx, w.Name)
	steps := newStepsView(list, *j, w, samples, time.Now())
	return &steps, steps.charts(samples, w.Resources), err
}

func newJobView(e history.Entry, now time.Time) jobView {
	v := jobView{Worker: e.Worker}
	if w := e.Worker; w != nil {
		v.Title = w.Name
		v.Profile = w.Profile
		v.Scope = w.Scope
		v.Killed = w.Problem != "" || (e.Job != nil && w.Cause != "" && w.Cause != lifecycle.CauseFinished)
	}
	if e.Job == nil {
		return v
	}
	row := newJobRow(*e.Job, now)
	v.Job = &row
	v.Title = row.Title
	v.Profile = row.Profile
	v.Scope = row.Scope
	v.Run = runLink(*e.Job)
	if v.Run != "" {
		v.Output = cmp.Or(e.Job.JobURL, v.Run) // the job's page is under the run's
	}
	v.Timeline = timeline(row, now)
	return v
}

// timeline splits a job's life into the parts of its wait, as far as they are known, and its run.
func timeline(j jobRow, now time.Time) bar {
	phase := func(class, name string, d *time.Duration) part {
		p := part{Class: class, Name: name, Text: optionalDuration(d)}
		if d != nil {
			p.Width = d.Seconds()
		}
		return p
	}
	if j.State == history.JobWaiting || j.State == history.JobLapsed {
		return stacked(0, part{Class: "withheld", Name: sentence(words(j.State)), Text: j.Waited, Width: 1})
	}
	w := j.Wait
	parts := []part{phase("queued", "Waited", w.Total)}
	parts[0].Text = j.Waited
	if w.Withheld != nil && w.Preparing != nil && w.Connecting != nil {
		parts = []part{phase("withheld", "Withheld", w.Withheld), phase("preparing", "Preparing", w.Preparing), phase("connecting", "Connecting", w.Connecting)}
		if w.Queued != nil {
			parts = append([]part{phase("queued", "Queued on GitHub", w.Queued)}, parts...)
		}
	}
	run := part{Class: "running", Name: "Running", Text: j.Ran}
	if j.Ran != unknown {
		run.Width = max(cmp.Or(j.Ended, now).Sub(j.Started).Seconds(), 0)
	}
	return stacked(0, append(parts, run)...)
}

// runLink returns a job's URL if that is a web page on the host of its scope, which the operator chose.
func runLink(j history.Job) string {
	scope, err := url.Parse(j.Scope)
	if err != nil {
		return ""
	}
	isWeb := scope.Scheme == "https" || scope.Scheme == "http"
	if !isWeb || !strings.HasPrefix(j.URL, scope.Scheme+"://"+scope.Host+"/") {
		return ""
	}
	return j.URL
}

// why returns the reason that a job's pool gives for its wait, or nothing if the manager cannot say.
func (c *Handler) why(r *http.Request, j history.Job) string {
	if status, err := c.status(r.Context()); err == nil {
		for _, p := range status.Pools {
			if p.Profile == j.Profile && p.Scope == j.Scope {
				return p.Detail
			}
		}
	}
	return ""
}
