package forward

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A record is one line, or the mark of a gap.
type record struct {
	// profile and worker are empty for a gap whose worker is unknown.
	profile, worker string
	log             *logspb.LogRecord
}

// records turns a page of history's feed into a batch.
func records(page history.FeedPage, now time.Time) (batch []record) {
	if page.Lost > 0 {
		batch = append(batch, gap("", "", page.Lost, "history dropped them before they were forwarded", now))
	}
	for _, chunk := range page.Chunks {
		shared := attributes(describe(chunk))
		for _, line := range chunk.Lines {
			r := record{chunk.Profile, chunk.Worker, &logspb.LogRecord{Body: text(line.Text), ObservedTimeUnixNano: unixNano(now)}}
			if line.Gap {
				r.log = gap("", "", line.Missing, "they were not captured", now).log
			}
			r.log.TimeUnixNano = unixNano(line.Time)
			r.log.Attributes = slices.Concat(shared, r.log.Attributes, []*commonpb.KeyValue{number("pitcrew.line", line.Number)})
			batch = append(batch, r)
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
// dated now, so a destination has no cause to refuse it. Zero lines means unknown.
func gap(profile, worker string, lines int64, why string, now time.Time) record {
	about := attributes(map[string]string{"pitcrew.profile": profile, "cicd.worker.name": worker})
	about = append(about, &commonpb.KeyValue{Key: "pitcrew.gap", Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_BoolValue{BoolValue: true}}})
	count := ""
	if lines > 0 {
		about, count = append(about, number("pitcrew.gap.lines", lines)), fmt.Sprintf(" (%d)", lines)
	}
	return record{profile, worker, &logspb.LogRecord{
		TimeUnixNano: unixNano(now), ObservedTimeUnixNano: unixNano(now), Attributes: about,
		SeverityNumber: logspb.SeverityNumber_SEVERITY_NUMBER_WARN, SeverityText: "WARN",
		Body: text(fmt.Sprintf("[pitcrew] lines are missing%s: %s", count, why)),
	}}
}

// gapsFor returns what stands in for a batch that is refused: a mark for each of its workers.
func gapsFor(batch []record, now time.Time) (marks []record) {
	lines := map[record]int64{}
	for _, r := range batch {
		lines[record{profile: r.profile, worker: r.worker}]++
	}
	for of, n := range lines {
		marks = append(marks, gap(of.profile, of.worker, n, "the destination refused them", now))
	}
	return marks
}

// attributes leaves out what is empty.
func attributes(values map[string]string) (list []*commonpb.KeyValue) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if values[key] != "" {
			list = append(list, &commonpb.KeyValue{Key: validUTF8(key), Value: text(values[key])})
		}
	}
	return list
}

func text(s string) *commonpb.AnyValue {
	return &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: validUTF8(s)}}
}

// validUTF8 guards every string, as one bad byte makes a whole protobuf message invalid.
func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func number(key string, n int64) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: n}}}
}

// unixNano returns zero, which OTLP takes as unknown, for the zero time.
func unixNano(t time.Time) uint64 {
	if t.Unix() < 0 {
		return 0
	}
	return uint64(t.UnixNano())
}
