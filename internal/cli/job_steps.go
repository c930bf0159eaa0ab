package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
)

// writeSteps prints the steps of a job that has a worker, and where their output is.
func writeSteps(out io.Writer, r jobreport.Report) {
	if len(r.Steps) > 0 {
		fmt.Fprintln(out, "\nSteps:")
		writeStepTable(out, r)
	} else {
		fmt.Fprintln(out, "\nNo steps are known. They are read from the runner's trace, which it prints if the image or the profile's env sets ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT=1.")
	}
	if r.Incomplete {
		fmt.Fprintln(out, "Some steps may be missing: the worker's output has a gap, or lists too many steps.")
	}
	if link := cmp.Or(r.Job.JobURL, r.Job.URL); link != "" {
		fmt.Fprintln(out, "The steps' output is on GitHub:", textOrUnknown(link))
	} else {
		fmt.Fprintln(out, "The steps' output is on GitHub.")
	}
}

func writeStepTable(out io.Writer, r jobreport.Report) {
	table := newTable(out)
	fmt.Fprintln(table, "  #\tRESULT\tTOOK\tSTEP")
	for _, s := range r.Steps {
		mark := " "
		if r.FailedStep != nil && r.FailedStep.Number == s.Number {
			mark = ">"
		}
		state := jobreport.StepState(s, r.StepList, *r.Worker)
		took := formatDuration(elapsed(s.Started, s.Ended))
		switch state {
		case "skipped", "running":
			took = "-"
		case "unfinished":
			took = formatDuration(elapsed(s.Started, jobreport.StepEnd(s, *r.Worker)))
		}
		if note := jobreport.StepNote(s); note != "" {
			state += " (" + note + ")"
		}
		fmt.Fprintf(table, "%s %d\t%s\t%s\t%s\n", mark, s.Number, textOrUnknown(state), took, textOrUnknown(s.Name))
	}
	_ = table.Flush() // the report goes to a strings.Builder, which cannot fail
}

// writeMatches lists the several jobs that an id or link stands for.
func writeMatches(out io.Writer, matches []jobreport.Match) {
	table := newTable(out)
	hosts := matches[0].Host != ""
	if hosts {
		fmt.Fprint(table, "HOST\t")
	}
	fmt.Fprintln(table, "ID\tATTEMPT\tRESULT\tRAN\tJOB")
	for _, m := range matches {
		j := m.Job
		attempt := unknown
		if j.Attempt != 0 {
			attempt = strconv.FormatInt(j.Attempt, 10)
		}
		name := textOrUnknown(j.Name)
		if m.FailedStep != nil {
			name += ": " + textOrUnknown(jobreport.Blame(*m.FailedStep))
		}
		if hosts {
			fmt.Fprint(table, textOrUnknown(m.Host)+"\t")
		}
		fmt.Fprintln(table, strings.Join([]string{textOrUnknown(j.Ref()), attempt, jobOutcome(j), formatDuration(elapsed(j.Started, j.Ended)), name}, "\t"))
	}
	_ = table.Flush() // as above
}
