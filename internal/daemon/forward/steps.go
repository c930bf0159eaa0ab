package forward

import (
	"context"
	"errors"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A place is one line of a worker's output.
type place struct {
	worker string
	line   int64
}

// trackedWorkers is for how many workers the steps so far are remembered. Any other's output is read again from its start.
const trackedWorkers = 256

// A stepTracker follows workers' steps, so that a long output is not read again for each page of it.
type stepTracker struct {
	history *history.Reader
	workers *lru.Cache[string, *stepsSoFar]
}

// stepsSoFar has read a worker's output up to its line last.
type stepsSoFar struct {
	runnerlog.StepReader
	last int64
}

func newStepTracker(reader *history.Reader) stepTracker {
	workers, _ := lru.New[string, *stepsSoFar](trackedWorkers) // fails only for a size below 1
	return stepTracker{reader, workers}
}

// stepsIn returns steps by the lines that start and end them. It has all that start or end in a page.
func (t stepTracker) stepsIn(ctx context.Context, page history.FeedPage) (map[place]runnerlog.Step, error) {
	found := map[place]runnerlog.Step{}
	isRead := map[string]bool{}
	mayTell := func(line history.Line) bool { return runnerlog.MayTellOfStep(line.Text) }
	for _, chunk := range page.Chunks {
		if isRead[chunk.Worker] || !slices.ContainsFunc(chunk.Lines, mayTell) {
			continue
		}
		isRead[chunk.Worker] = true
		steps, err := t.stepsOf(ctx, chunk.Worker)
		if err != nil && !errors.Is(err, history.ErrNotFound) { // it may just have expired
			return nil, err
		}
		for _, step := range steps {
			found[place{chunk.Worker, step.FirstLine}] = step
			found[place{chunk.Worker, step.LastLine}] = step
		}
	}
	return found, nil
}

// stepsOf reads what is new of a worker's output, and returns all of its steps.
func (t stepTracker) stepsOf(ctx context.Context, worker string) ([]runnerlog.Step, error) {
	soFar, known := t.workers.Get(worker)
	if !known {
		soFar = &stepsSoFar{}
		t.workers.Add(worker, soFar)
	}
	for more := true; more; {
		page, err := t.history.Output(ctx, history.OutputQuery{Worker: worker, After: soFar.last, Limit: batchLines})
		if err != nil {
			return nil, err
		}
		for _, line := range page.Lines {
			if line.Gap {
				soFar.Gap()
			} else {
				soFar.Add(line.Number, line.Time, line.Text)
			}
		}
		soFar.last = page.Next
		more = page.More
	}
	return soFar.Steps, nil
}

// markStep adds a step's attributes to the record of the line that starts or ends it.
func markStep(log *logspb.LogRecord, step runnerlog.Step, line int64) {
	log.Attributes = append(log.Attributes, intAttribute("pitcrew.step.number", int64(step.Number)))
	log.Attributes = append(log.Attributes, stringAttributes(map[string]string{"pitcrew.step.name": step.Name})...)
	if line != step.LastLine {
		return
	}
	log.Attributes = append(log.Attributes, stringAttributes(map[string]string{"pitcrew.step.result": step.Result})...)
	log.Attributes = append(log.Attributes, intAttribute("pitcrew.step.duration_ms", step.Ended.Sub(step.Started).Milliseconds()))
	if step.TimedOut {
		log.Attributes = append(log.Attributes, trueAttribute("pitcrew.step.timed_out"))
	}
	switch {
	case step.ContinuedOnError:
		log.Attributes = append(log.Attributes, trueAttribute("pitcrew.step.continued_on_error"))
	case step.Result == runnerlog.Failed:
		log.SeverityNumber = logspb.SeverityNumber_SEVERITY_NUMBER_ERROR
		log.SeverityText = "ERROR"
	}
}
