package daemon

import (
	"cmp"
	"io"
	"log/slog"

	"github.com/pitcrew/pitcrew/internal/daemon/nonblocking"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
	"github.com/pitcrew/pitcrew/profile"
)

// output is a daemon's Logger and Output, made so that neither can block it.
type output struct {
	logger *slog.Logger
	// lines is nil if the daemon has no Output.
	lines io.Writer

	logQueue, lineQueue nonblocking.Queue
}

// newOutput's result must be flushed after use.
func (d *Daemon) newOutput() *output {
	o := &output{}
	o.logger = o.logQueue.Logger(cmp.Or(d.Logger, slog.Default()))
	if d.Output != nil {
		o.lines = o.lineQueue.Writer(d.Output)
	}
	dropped := func(writes int) { o.logger.Warn("output was dropped, because nothing was reading it", "lines", writes) }
	o.logQueue.Dropped = dropped
	o.lineQueue.Dropped = dropped
	return o
}

func (o *output) flush() {
	o.lineQueue.Flush()
	o.logQueue.Flush()
}

// announce tells of the runs-on line of each profile.
func (o *output) announce(specs []profile.Spec) {
	if o.lines != nil {
		_ = runson.Write(o.lines, specs) // jobs can run without it
		return
	}
	for _, spec := range specs {
		o.logger.Info("serving", "profile", spec.Name, "runs_on", spec.AllLabels())
	}
}
