// Package eventlog writes a line to a log for each event of a manager.
package eventlog

import (
	"context"
	"log/slog"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// New returns an observer that logs. Being an observer, the log cannot delay a launch.
func New(logger *slog.Logger) lifecycle.Observer { return observer{logger} }

type observer struct {
	logger *slog.Logger
}

func (o observer) Observe(e lifecycle.Event) {
	if e.Missed > 0 {
		o.logger.Warn("the log fell behind", "missed", e.Missed)
	}
	level, message, attrs := describe(e)
	ctx := context.Background()
	if !o.logger.Enabled(ctx, level) {
		return
	}
	record := slog.NewRecord(e.Time, level, message, 0)
	record.AddAttrs(text("profile", e.Profile))
	if e.Worker.Name == "" && e.Job.ID == "" {
		record.AddAttrs(text("scope", e.Scope))
	}
	record.AddAttrs(attrs...)
	_ = o.logger.Handler().Handle(ctx, record) // there is nowhere left to report a broken log
}

// describe words an event. Text from outside goes in attributes, which handlers quote.
func describe(e lifecycle.Event) (slog.Level, string, []slog.Attr) {
	switch e.Kind {
	case lifecycle.PoolChanged:
		level := slog.LevelInfo
		if e.Health.Condition == lifecycle.Failing {
			level = slog.LevelError
		}
		return level, "pool " + string(e.Health.Condition), []slog.Attr{text("reason", string(e.Health.Reason)), text("detail", e.Health.Detail)}
	case lifecycle.WorkerChanged, lifecycle.WorkerEnded:
		return describeWorker(e)
	case lifecycle.JobAssigned, lifecycle.JobStarted, lifecycle.JobCompleted:
		return describeJob(e)
	case lifecycle.Warning:
		return slog.LevelWarn, "warning", []slog.Attr{text("detail", e.Message)}
	default:
		return slog.LevelInfo, "notice", []slog.Attr{text("detail", e.Message)}
	}
}

func describeJob(e lifecycle.Event) (slog.Level, string, []slog.Attr) {
	attrs := []slog.Attr{text("job", e.Job.Name), text("repository", e.Job.Repository)}
	if e.Job.Result == github.ResultLapsed {
		return slog.LevelInfo, "assignment lapsed", attrs
	}
	return slog.LevelDebug, string(e.Kind), append(attrs, text("worker", e.Job.Runner), text("result", e.Job.Result))
}

func describeWorker(e lifecycle.Event) (slog.Level, string, []slog.Attr) {
	w := e.Worker
	attrs := []slog.Attr{text("worker", w.Name), text("job", w.Job.Name)}
	switch {
	case e.Kind == lifecycle.WorkerChanged && w.State == lifecycle.Busy && w.Tier == "":
		return slog.LevelInfo, "job adopted", attrs
	case e.Kind == lifecycle.WorkerChanged && w.State == lifecycle.Busy:
		return slog.LevelInfo, "job started", append(attrs, text("tier", string(w.Tier)))
	case e.Kind == lifecycle.WorkerChanged:
		return slog.LevelDebug, "worker " + string(w.State), attrs
	case w.Cause == lifecycle.CauseFinished:
		return slog.LevelInfo, "job finished", append(attrs, text("result", w.Job.Result))
	case w.Problem != "":
		return slog.LevelWarn, "worker ended", append(attrs, text("cause", string(w.Cause)), text("problem", w.Problem))
	default:
		return slog.LevelInfo, "worker removed", append(attrs, text("cause", string(w.Cause)))
	}
}

// text returns an attribute that handlers leave out if it is empty.
func text(key, value string) slog.Attr {
	if value == "" {
		return slog.Attr{}
	}
	return slog.String(key, value)
}
