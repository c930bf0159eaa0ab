package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// jobReportText is the output of pitcrew job.
func jobReportText(r jobreport.Report) string {
	var out strings.Builder
	if r.Unconfirmed {
		out.WriteString("History cannot tell which job the link points to. These are the run's jobs that it has.\n\n")
	}
	if len(r.Matches) == 0 {
		return out.String() + entryText(r)
	}
	fmt.Fprintf(&out, "%d jobs match. `pitcrew job ID` shows any of them.\n\n", len(r.Matches))
	writeMatches(&out, r.Matches)
	if r.Job != nil {
		out.WriteString("\nThe first to fail:\n\n" + entryText(r))
	}
	return out.String()
}

// entryText describes one job and its worker.
func entryText(d jobreport.Report) string {
	var out strings.Builder
	field := func(name, text string) { fmt.Fprintf(&out, "  %-12s%s\n", name, textOrUnknown(text)) }
	hostField := func() {
		if d.Host != "" {
			field("host", d.Host)
		}
	}
	if j := d.Job; j != nil {
		fmt.Fprintf(&out, "Job %s: %s\n", textOrUnknown(j.Name), jobOutcome(*j))
		if d.FailedStep != nil {
			field("why", jobreport.Blame(*d.FailedStep))
		}
		field("id", j.ID)
		hostField()
		field("repository", j.Repository)
		field("workflow", j.Workflow)
		field("branch", j.Branch)
		field("trigger", j.Trigger)
		field("run", j.URL)
		if j.Attempt > 1 {
			field("attempt", fmt.Sprint(j.Attempt))
		}
		field("profile", j.Profile+" at "+shortURL(j.Scope))
		field("tier", string(j.Tier))
		field("seen", formatTime(j.Seen))
		field("waited", formatWaitParts(j.Wait))
		if j.Wait.LowerBound {
			field("on GitHub", "it may have been queued there until the pool had room; GitHub does not say for how long")
		}
		if j.Lapses > 0 {
			field("lapses", plural.Of(j.Lapses, "assignment")+" lapsed before a worker took the job")
		}
		field("ran", formatDuration(elapsed(j.Started, j.Ended)))
	} else {
		out.WriteString("History has no job for this worker.\n")
	}
	w := d.Worker
	if w == nil {
		return out.String() + "\nHistory has no worker on this host for this job.\n"
	}

	if d.Job != nil {
		writeSteps(&out, d)
	}

	fmt.Fprintf(&out, "\nWorker %s: %s\n", textOrUnknown(w.Name), textOrUnknown(cmp.Or(string(w.State), "ended")))
	if d.Job == nil {
		hostField()
		field("profile", w.Profile+" at "+shortURL(w.Scope))
	}
	field("created", formatTime(w.Created))
	field("launched", formatTime(w.Launched))
	if w.State == "" {
		field("ended", formatTime(w.Ended))
	}
	if w.State == "" && !jobreport.EndedNormally(*w) {
		code := unknown
		if w.ExitCode != nil {
			code = fmt.Sprint(*w.ExitCode)
		}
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
	if len(d.LastLines) > 0 {
		fmt.Fprintf(&out, "\nLast lines of output (`pitcrew logs %s`%s has them all):\n", textOrUnknown(w.Name), onHost(d.Host))
	}
	for _, line := range d.LastLines {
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
	cpus, memory := jobreport.Peak(samples)
	measured := unknown
	if cpus != nil {
		measured = fmt.Sprintf("%.2f", *cpus)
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
