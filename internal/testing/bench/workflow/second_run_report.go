package workflow

import (
	"fmt"
	"text/tabwriter"
	"time"
)

func (r report) progress(what string) {
	fmt.Fprintf(r.out, "%s  %s\n", time.Now().Format(time.TimeOnly), what)
}

func (r report) failedJob(job endedJob) {
	r.columns()
	for _, step := range job.steps {
		r.step(job.name, step)
	}
	r.services(job.steps)
}

// stepTimes prints the four runs side by side.
func (r report) stepTimes(m measurements) {
	runs := []workflowRun{m.without.first, m.without.second, m.with.first, m.with.second}
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	row := func(job, what string, timeIn func(workflowRun) time.Duration) {
		fmt.Fprintf(table, "%s\t%s", job, what)
		for _, run := range runs {
			fmt.Fprintf(table, "\t%7s", seconds(timeIn(run)))
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "\n\t\tWITHOUT\tWITHOUT\t MIRROR\t MIRROR\nJOB\tSTEP\t  FIRST\t SECOND\t  FIRST\t SECOND")
	for _, id := range m.with.first.steps {
		row(id.job, id.name, func(run workflowRun) time.Duration { return run.times[id] })
	}
	row("", "The whole run", func(run workflowRun) time.Duration { return run.duration })
	table.Flush()
}

// seconds has a dash for a step that a run did not have.
func seconds(took time.Duration) string {
	if took == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f s", took.Seconds())
}

func inMilliseconds(times []time.Duration) []time.Duration {
	var rounded []time.Duration
	for _, took := range times {
		rounded = append(rounded, took.Round(time.Millisecond))
	}
	return rounded
}

func (r report) figures(figures []figure) {
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMEASURED\tFIGURE\tTARGET\tRESULT\tFROM")
	for _, f := range figures {
		result := "missed"
		if f.met {
			result = "met"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", f.name, f.value, f.target, result, f.basis)
	}
	table.Flush()
}
