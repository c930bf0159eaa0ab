package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A dossier is the answer of pitcrew job, and its JSON form.
type dossier struct {
	history.Entry
	Samples []history.Sample `json:"samples,omitempty"`
	// last is the end of the worker's output.
	last []string
}

func (d dossier) text() string {
	var out strings.Builder
	field := func(name, text string) { fmt.Fprintf(&out, "  %-12s%s\n", name, known(text)) }
	if j := d.Job; j != nil {
		fmt.Fprintf(&out, "Job %s: %s\n", known(j.Name), outcome(*j))
		field("id", j.ID)
		field("repository", j.Repository)
		field("workflow", j.Workflow)
		field("trigger", j.Trigger)
		field("run", j.URL)
		field("profile", j.Profile+" at "+shortURL(j.Scope))
		field("tier", string(j.Tier))
		field("seen", moment(j.Seen))
		field("waited", waitInParts(j.Wait))
		if j.Wait.LowerBound {
			field("on GitHub", "it may have waited there first, until the pool had room: GitHub does not say for how long")
		}
		if j.Lapses > 0 {
			field("lapses", plural.Of(j.Lapses, "assignment")+" lapsed before a worker took the job")
		}
		field("ran", length(between(j.Started, j.Ended)))
	} else {
		out.WriteString("No job is known to have run on this worker.\n")
	}
	w := d.Worker
	if w == nil {
		return out.String() + "\nNo worker of this host is known to have taken it.\n"
	}

	fmt.Fprintf(&out, "\nWorker %s: %s\n", known(w.Name), known(cmp.Or(string(w.State), "ended")))
	if d.Job == nil {
		field("profile", w.Profile+" at "+shortURL(w.Scope))
	}
	field("created", moment(w.Created))
	field("launched", moment(w.Launched))
	if w.State == "" {
		code := unknown
		if w.ExitCode != nil {
			code = fmt.Sprint(*w.ExitCode)
		}
		field("ended", moment(w.Ended))
		field("cause", known(w.Cause)+", exit code "+code)
	}
	if w.Problem != "" {
		field("problem", w.Problem)
	}
	field("peak use", peakUse(d.Samples))
	if len(d.last) > 0 {
		fmt.Fprintf(&out, "\nLast lines of output (`pitcrew logs %s` has them all):\n", known(w.Name))
	}
	for _, line := range d.last {
		fmt.Fprintln(&out, "  |", outputLine(history.Line{Text: line}))
	}
	return out.String()
}

// waited words a job's whole wait.
func waited(w history.Wait) string {
	return waiting.Mark(length(w.Total), w.LowerBound && w.Total != nil)
}

func waitInParts(w history.Wait) string {
	parts := fmt.Sprintf("withheld %s, preparing %s, connecting %s", length(w.Withheld), length(w.Preparing), length(w.Connecting))
	if w.Queued != nil {
		parts = "queued on GitHub " + length(w.Queued) + ", " + parts
	}
	return waited(w) + " (" + parts + ")"
}

func peakUse(samples []history.Sample) string {
	if len(samples) == 0 {
		return unknown + " (no sample was taken)"
	}
	memory, cpus, measured := int64(0), 0.0, unknown
	for _, s := range samples {
		if memory = max(memory, s.Memory); s.CPUs != nil {
			cpus = max(cpus, *s.CPUs)
			measured = fmt.Sprintf("%.2f", cpus)
		}
	}
	return fmt.Sprintf("%s cpus and %s memory, in %s", measured, units.BytesSize(float64(memory)), plural.Of(len(samples), "sample"))
}

// outcome is a job's result, or else how far it has come. What ended its worker is added, if that was not the job's end.
func outcome(j history.Job) string {
	text := known(j.Result)
	if j.Result == "" && j.State != history.JobEnded {
		text = known(j.State)
	}
	if j.Cause != "" && j.Cause != lifecycle.CauseFinished {
		text += " (" + known(j.Cause) + ")"
	}
	return text
}
