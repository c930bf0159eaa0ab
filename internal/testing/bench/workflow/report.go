package workflow

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker/docker/api/types/system"
	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// A report is a table that is printed a row at a time.
type report struct{ out io.Writer }

func (r report) heading(engine system.Info, tools string) {
	fmt.Fprintf(r.out, "%d CPUs, %s, Linux %s, Docker %s with %s\nWith %s\n\n",
		engine.NCPU, units.BytesSize(float64(engine.MemTotal)), engine.KernelVersion, engine.ServerVersion, engine.Driver, tools)
}

func (r report) columns() { r.line("JOB", "STEP", "TIME", "RESULT") }

func (r report) row(job, what string, took time.Duration, result githubtest.Phase) {
	r.line(job, what, fmt.Sprintf("%.1f s", took.Seconds()), string(result))
}

func (r report) line(job, what, took, result string) {
	fmt.Fprintln(r.out, strings.TrimRight(fmt.Sprintf("%-9s  %-30s  %8s  %s", job, what, took, result), " "))
}

func (r report) step(job string, step githubtest.StepResult) {
	r.row(job, step.Name, step.Duration, step.Result)
	if step.Result == githubtest.Failed {
		r.output("Its output", step.Log)
	}
}

// services shows what the service containers printed, which the runner collects as it stops them.
func (r report) services(steps []githubtest.StepResult) {
	for _, step := range steps {
		if step.Name == "Stop containers" {
			r.output("The services' output", step.Log)
		}
	}
}

func (r report) output(title, text string) {
	fmt.Fprintf(r.out, "\n%s:\n", title)
	for line := range strings.Lines(text) {
		fmt.Fprint(r.out, "    ", line)
	}
	fmt.Fprintln(r.out)
}
