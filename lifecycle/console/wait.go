package console

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// waited words how long a job waited, or has waited so far.
func waited(j history.Job, now time.Time) string {
	length := j.Wait.Total
	if j.State == history.JobWaiting {
		length = new(now.Sub(j.Seen).Truncate(time.Second))
		if j.Wait.Queued != nil {
			*length += *j.Wait.Queued
		}
	}
	return waiting.Mark(optionalDuration(length), j.Wait.LowerBound && length != nil)
}

// waitNotes says what a job's wait leaves out, and whether its assignments have lapsed.
func waitNotes(j history.Job) (notes []string) {
	if j.Wait.LowerBound {
		notes = append(notes, "It may have waited on GitHub first, until the pool had room. GitHub does not say for how long.")
	}
	if j.Lapses > 0 {
		notes = append(notes, plural.Of(j.Lapses, "assignment")+" lapsed before a worker took the job.")
	}
	return notes
}

// percentile words one of the figures of some waits.
func percentile(of history.Percentiles, figure time.Duration) string {
	return waiting.Mark(duration(figure), of.LowerBounds > 0)
}

// slowWaits words how long nearly all of some waits were.
func slowWaits(of history.Percentiles) string {
	if of.LowerBounds == 0 {
		return "95% within " + duration(of.P95)
	}
	return fmt.Sprintf("p95 %s. %d of %d may have waited longer, on GitHub", percentile(of, of.P95), of.LowerBounds, of.Count)
}
