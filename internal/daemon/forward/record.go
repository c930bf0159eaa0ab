package forward

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	logspb "go.opentelemetry.io/proto/otlp/logs/v1"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A record is one line, or the mark of a gap.
type record struct {
	// profile and worker are empty for a gap whose worker is unknown.
	profile, worker string
	log             *logspb.LogRecord
}

// records turns a page of history's feed into a batch.
func records(page history.FeedPage, steps map[place]runnerlog.Step, now time.Time) (batch []record) {
	if page.Lost > 0 {
		batch = append(batch, gap("", "", page.Lost, "history dropped them before they were forwarded", now))
	}
	for _, chunk := range page.Chunks {
		shared := stringAttributes(describe(chunk))
		for _, line := range chunk.Lines {
			log := &logspb.LogRecord{
				TimeUnixNano:         unixNano(line.Time),
				ObservedTimeUnixNano: unixNano(now),
				Attributes:           append(slices.Clip(shared), intAttribute("pitcrew.line", line.Number)),
				Body:                 stringValue(line.Text),
			}
			if step, ok := steps[place{chunk.Worker, line.Number}]; ok {
				markStep(log, step, line.Number)
			}
			if line.Gap {
				markGap(log, line.Missing, "they were not captured")
			}
			batch = append(batch, record{chunk.Profile, chunk.Worker, log})
		}
	}
	return batch
}

// describe names a chunk's worker and job, by OpenTelemetry's conventions where it has any.
func describe(c history.Chunk) map[string]string {
	about := map[string]string{"pitcrew.profile": c.Profile, "pitcrew.scope": c.Scope, "cicd.worker.name": c.Worker}
	j := c.Job
	if j == nil {
		return about
	}
	about["vcs.owner.name"], about["vcs.repository.name"], _ = strings.Cut(j.Repository, "/")
	about["cicd.pipeline.name"] = j.Workflow
	about["cicd.pipeline.run.url.full"] = j.URL
	about["cicd.pipeline.task.name"] = j.Name
	about["cicd.pipeline.task.run.id"] = j.ID
	if j.RunID != 0 {
		about["cicd.pipeline.run.id"] = strconv.FormatInt(j.RunID, 10)
	}
	return about
}

// gap marks lines that will never arrive. It holds no text of a job's, and is
// dated now, so a destination has no cause to refuse it.
func gap(profile, worker string, lines int64, why string, now time.Time) record {
	log := &logspb.LogRecord{
		TimeUnixNano:         unixNano(now),
		ObservedTimeUnixNano: unixNano(now),
		Attributes:           stringAttributes(map[string]string{"pitcrew.profile": profile, "cicd.worker.name": worker}),
	}
	markGap(log, lines, why)
	return record{profile, worker, log}
}

// markGap gives a record the severity, body and attributes of a gap. Zero lines means unknown.
func markGap(log *logspb.LogRecord, lines int64, why string) {
	log.SeverityNumber = logspb.SeverityNumber_SEVERITY_NUMBER_WARN
	log.SeverityText = "WARN"
	log.Attributes = append(log.Attributes, trueAttribute("pitcrew.gap"))
	count := ""
	if lines > 0 {
		log.Attributes = append(log.Attributes, intAttribute("pitcrew.gap.lines", lines))
		count = fmt.Sprintf(" (%d)", lines)
	}
	log.Body = stringValue(fmt.Sprintf("[pitcrew] lines are missing%s: %s", count, why))
}

// gapsFor returns what stands in for a batch that is refused: a mark for each of its workers.
func gapsFor(batch []record, now time.Time) (marks []record) {
	type source struct{ profile, worker string }
	lines := map[source]int64{}
	for _, r := range batch {
		lines[source{r.profile, r.worker}]++
	}
	for of, n := range lines {
		marks = append(marks, gap(of.profile, of.worker, n, "the destination refused them", now))
	}
	return marks
}
