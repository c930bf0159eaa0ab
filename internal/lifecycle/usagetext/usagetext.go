// Package usagetext words history's usage, so that the command and the console say the same.
package usagetext

import (
	"fmt"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const unknown = "?"

// Hours words a sum of hours to two decimals. One that is smaller does not read as none.
func Hours(h history.Hours) string {
	isLowerBound := h.Missing > 0
	isTiny := h.AtLeast > 0 && h.AtLeast < 0.01
	switch {
	case h.Unknown():
		return unknown
	case isTiny && !isLowerBound:
		return "<0.01"
	}
	return waiting.Mark(strconv.FormatFloat(h.AtLeast, 'f', 2, 64), isLowerBound)
}

// Failed words how many jobs failed.
func Failed(s history.UsageSum) string {
	if s.FailedUnknown() {
		return unknown
	}
	return waiting.Mark(strconv.Itoa(s.Failed), s.NoResult > 0)
}

// Figures words the jobs, the failures, the worker-hours, the CPU-hours, and the median, 95th percentile and longest of the waits.
func Figures(s history.UsageSum, duration func(time.Duration) string) []string {
	figures := []string{strconv.Itoa(s.Jobs), Failed(s), Hours(s.Worker), Hours(s.CPU)}
	for _, wait := range []time.Duration{s.Waits.P50, s.Waits.P95, s.Waits.Max} {
		figure := unknown
		if s.Waits.Count > 0 {
			figure = waiting.Mark(duration(wait), s.Waits.LowerBounds > 0)
		}
		figures = append(figures, figure)
	}
	return figures
}

// Period says in a few sentences what time the sums cover, and why if that is not what was asked for.
func Period(u history.Usage) string {
	if u.FirstJob.IsZero() {
		return "History has no jobs yet."
	}
	zone := time.Local
	if u.Rounded {
		zone = time.UTC
	}
	moment := func(t time.Time) string { return t.In(zone).Format("2006-01-02 15:04 MST") }
	if u.Until.Before(u.FirstJob) {
		return fmt.Sprintf("History begins later, at %s.", moment(u.FirstJob))
	}
	text := fmt.Sprintf("Covers %s to %s.", moment(u.Since), moment(u.Until))
	if u.Since.Equal(u.FirstJob) {
		text += " History has no earlier jobs."
	}
	if u.Rounded {
		text += " The period was rounded to whole days or months, because older jobs are kept only as sums."
	}
	return text
}

// Caveats has a sentence for each figure that is unknown, is a lower bound, or leaves out some jobs.
func Caveats(s history.UsageSum) (caveats []string) {
	note := func(jobs int, format string) {
		if jobs > 0 {
			caveats = append(caveats, fmt.Sprintf(format, plural.Of(jobs, "job")))
		}
	}
	note(s.NoResult, "Failed: the result of %s is unknown.")
	note(s.Worker.Missing, "Worker-hours: incomplete for %s, such as one that is still waiting or running.")
	note(s.CPU.Missing, "CPU-hours: incomplete for %s, such as one that is still running or took only seconds.")
	note(s.Jobs-s.Waits.Count, "Waits: unknown for %s, such as one that has not started.")
	note(s.Waits.LowerBounds, "Waits: %s may have waited longer, on GitHub.")
	return caveats
}
