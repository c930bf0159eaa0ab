package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A jobReport is the output of pitcrew job, and its JSON form.
type jobReport struct {
	history.Entry
	Samples []history.Sample `json:"samples,omitempty"`
	// Mirror is what the job has had of the mirror. It is zero if it made no use of it.
	Mirror lifecycle.MirrorUse `json:"mirror,omitzero"`
	// lastLines is the end of the worker's output.
	lastLines []string
}

func (d jobReport) text() string {
	var out strings.Builder
	field := func(name, text string) { fmt.Fprintf(&out, "  %-12s%s\n", name, textOrUnknown(text)) }
	if j := d.Job; j != nil {
		fmt.Fprintf(&out, "Job %s: %s\n", textOrUnknown(j.Name), jobOutcome(*j))
		field("id", j.ID)
		field("repository", j.Repository)
		field("workflow", j.Workflow)
		field("trigger", j.Trigger)
		field("run", j.URL)
		field("profile", j.Profile+" at "+shortURL(j.Scope))
		field("tier", string(j.Tier))
		field("seen", formatTime(j.Seen))
		field("waited", formatWaitParts(j.Wait))
		if j.Wait.LowerBound {
			field("on GitHub", "it may have waited there first, until the pool had room: GitHub does not say for how long")
		}
		if j.Lapses > 0 {
			field("lapses", plural.Of(j.Lapses, "assignment")+" lapsed before a worker took the job")
		}
		field("ran", formatDuration(elapsed(j.Started, j.Ended)))
	} else {
		out.WriteString("No job is known to have run on this worker.\n")
	}
	w := d.Worker
	if w == nil {
		return out.String() + "\nNo worker of this host is known to have taken it.\n"
	}

	fmt.Fprintf(&out, "\nWorker %s: %s\n", textOrUnknown(w.Name), textOrUnknown(cmp.Or(string(w.State), "ended")))
	if d.Job == nil {
		field("profile", w.Profile+" at "+shortURL(w.Scope))
	}
	field("created", formatTime(w.Created))
	field("launched", formatTime(w.Launched))
	if w.State == "" {
		code := unknown
		if w.ExitCode != nil {
			code = fmt.Sprint(*w.ExitCode)
		}
		field("ended", formatTime(w.Ended))
		field("cause", textOrUnknown(w.Cause)+", exit code "+code)
	}
	if w.Problem != "" {
		field("problem", w.Problem)
	}
	field("peak use", peakUse(d.Samples))
	if m := d.Mirror; m != (lifecycle.MirrorUse{}) {
		out.WriteString("\nMirror:\n")
		field("caches", formatHits(m.Hits, m.Misses))
		field("actions", formatHits(m.ActionHits, m.ActionMisses))
		field("bytes", fmt.Sprintf("%s from the mirror, %s of caches from GitHub, %s uploaded", formatBytes(m.HitBytes), formatBytes(m.MissBytes), formatBytes(m.UploadBytes)))
	}
	if len(d.lastLines) > 0 {
		fmt.Fprintf(&out, "\nLast lines of output (`pitcrew logs %s` has them all):\n", textOrUnknown(w.Name))
	}
	for _, line := range d.lastLines {
		fmt.Fprintln(&out, "  |", outputLine(history.Line{Text: line}))
	}
	return out.String()
}

// formatWait formats a job's whole wait.
func formatWait(w history.Wait) string {
	return waiting.Mark(formatDuration(w.Total), w.LowerBound && w.Total != nil)
}

func formatWaitParts(w history.Wait) string {
	parts := fmt.Sprintf("withheld %s, preparing %s, connecting %s", formatDuration(w.Withheld), formatDuration(w.Preparing), formatDuration(w.Connecting))
	if w.Queued != nil {
		parts = "queued on GitHub " + formatDuration(w.Queued) + ", " + parts
	}
	return formatWait(w) + " (" + parts + ")"
}

func formatHits(hits, misses int64) string {
	if misses == 1 {
		return plural.Of(hits, "hit") + ", 1 miss"
	}
	return fmt.Sprintf("%s, %d misses", plural.Of(hits, "hit"), misses)
}

func peakUse(samples []history.Sample) string {
	if len(samples) == 0 {
		return unknown + " (no sample was taken)"
	}
	memory := int64(0)
	cpus := 0.0
	measured := unknown
	for _, s := range samples {
		memory = max(memory, s.Memory)
		if s.CPUs != nil {
			cpus = max(cpus, *s.CPUs)
			measured = fmt.Sprintf("%.2f", cpus)
		}
	}
	return fmt.Sprintf("%s cpus and %s memory, in %s", measured, formatBytes(memory), plural.Of(len(samples), "sample"))
}

// jobOutcome is a job's result, or else how far it has come. What ended its worker is added, if that was not the job's end.
func jobOutcome(j history.Job) string {
	text := textOrUnknown(j.Result)
	if j.Result == "" && j.State != history.JobEnded {
		text = textOrUnknown(j.State)
	}
	if j.Cause != "" && j.Cause != lifecycle.CauseFinished {
		text += " (" + textOrUnknown(j.Cause) + ")"
	}
	return text
}
