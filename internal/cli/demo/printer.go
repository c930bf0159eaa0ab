package demo

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A printer prints what happens. It is safe for concurrent use.
type printer struct {
	out   *log.Logger
	start time.Time
}

func newPrinter(out io.Writer) *printer {
	return &printer{out: log.New(out, "", 0), start: time.Now()}
}

func (p *printer) printf(format string, args ...any) { p.out.Printf(format, args...) }

// A line is one row of the output. Any field may be empty.
type line struct {
	profile, what, job, detail string
}

func (p *printer) row(at time.Time, l line) {
	row := fmt.Sprintf("%8.1fs  %-8s  %-9s  %-11s  %s", at.Sub(p.start).Seconds(), l.profile, l.what, l.job, l.detail)
	p.out.Print(strings.TrimRight(row, " "))
}

// config prints a scenario's profiles and budget.
func (p *printer) config(c pitcrew.Config) {
	if len(c.Budget) > 0 {
		p.printf("     budget:  %s", c.Budget)
	}
	for _, pool := range c.Pools {
		spec := pool.Profile.Spec()
		capacity := pool.Profile.Capacity(time.Now())
		keys := []string{fmt.Sprint("max ", capacity.Max)}
		add := func(key string, n int) {
			if n > 0 {
				keys = append(keys, fmt.Sprint(key, " ", n))
			}
		}
		add("reserved", spec.Admission.Reserved)
		add("hot", capacity.Hot)
		add("stopped", capacity.Stopped)
		if script := spec.Preinstall.Script; script != "" {
			keys = append(keys, fmt.Sprintf("preinstall %q", script))
		}
		p.printf("     runs-on: %-8s %s", spec.Name, strings.Join(keys, ", "))
	}
}

func (p *printer) queued(b batch) {
	l := line{profile: b.runsOn, what: "queued", job: b.name}
	if b.matrix > 0 {
		l.detail = fmt.Sprintf("%d jobs at once", b.matrix)
	}
	p.row(time.Now(), l)
}

func (p *printer) event(e lifecycle.Event) {
	if e.Missed > 0 {
		p.row(e.Time, line{what: "warning", detail: fmt.Sprintf("%d events are not shown", e.Missed)})
	}
	if l, ok := describe(e); ok {
		p.row(e.Time, l)
	}
}

// describe returns the line for an event, if it is one that the demo shows.
func describe(e lifecycle.Event) (_ line, ok bool) {
	w, health := e.Worker, e.Health
	switch {
	case e.Kind == lifecycle.WorkerChanged && w.State == lifecycle.Busy && w.Tier == "": // an earlier manager saw the job start
		return line{e.Profile, "adopted", w.Job.Name, "on " + w.Name}, true
	case e.Kind == lifecycle.WorkerChanged && w.State == lifecycle.Busy:
		return line{e.Profile, "running", w.Job.Name, fmt.Sprintf("on %s (%s)", w.Name, w.Tier)}, true
	case e.Kind == lifecycle.WorkerEnded && w.Cause == lifecycle.CauseFinished:
		return line{e.Profile, cmp.Or(w.Job.Result, "finished"), w.Job.Name, "   " + w.Name + " destroyed"}, true
	case e.Kind == lifecycle.WorkerEnded:
		return line{e.Profile, "removed", w.Job.Name, strings.TrimSuffix(fmt.Sprintf("   %s: %s: %s", w.Name, w.Cause, w.Problem), ": ")}, true
	case e.Kind == lifecycle.PoolChanged && (health.Condition == lifecycle.Withheld || health.Condition == lifecycle.Failing):
		return line{e.Profile, string(health.Condition), "", health.Detail}, true
	case e.Kind == lifecycle.Warning:
		return line{e.Profile, "warning", "", e.Message}, true
	default:
		return line{}, false
	}
}
