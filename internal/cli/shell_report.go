package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/shell"
	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// shellGreeting tells an operator where a shell is, and what ends it.
func shellGreeting(t *shell.Target) []string {
	switch t.Kind {
	case shell.Running:
		return []string{
			"This is the running worker " + t.Worker + ". Its job sees what you change here.",
			"The shell ends when the worker does.",
		}
	case shell.Kept:
		return []string{
			"These are the kept files of " + t.Worker + ", with no network, caches or env.",
			"They are removed at " + formatTime(t.Until) + ", which ends the shell.",
		}
	}
	return []string{
		"This is a fresh worker, " + t.Worker + ". It has no runner, and the budget does not count it.",
		"It is removed when you exit.",
	}
}

// keptReport has a line for each failed job whose files are kept.
func keptReport(all []backend.Kept, now time.Time) string {
	if len(all) == 0 {
		return ""
	}
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "\nKEPT FILES OF A FAILED JOB\tPROFILE\tREMOVED IN")
	for _, kept := range all {
		left := max(kept.Until.Sub(now), 0).Round(time.Second)
		fmt.Fprintf(table, "pitcrew shell %s\t%s\t%v\n", inert.Flat(kept.Worker), inert.Flat(kept.Profile), left)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

// keptNote ends the report of a job. It is empty if the job's files are not kept.
func keptNote(kept *backend.Kept) string {
	if kept == nil {
		return ""
	}
	return fmt.Sprintf("\nThe job's files are kept until %s. To open them: pitcrew shell %s\n", formatTime(kept.Until), inert.Flat(kept.Worker))
}
