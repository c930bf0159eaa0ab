package daemon

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/pitcrew/pitcrew"
)

// signals holds the channels on which a daemon gets the process's signals. The zero value gets none.
type signals struct {
	reloads, brokenPipes, stops chan os.Signal
}

// catchReloads is called first, so that neither an early SIGHUP nor a closed log pipe ends the process.
func (s *signals) catchReloads() {
	s.reloads = make(chan os.Signal, 1)
	signal.Notify(s.reloads, syscall.SIGHUP)
	s.brokenPipes = make(chan os.Signal, 1)
	signal.Notify(s.brokenPipes, syscall.SIGPIPE)
}

// catchStops is called once the config is loaded. Until then Ctrl-C ends the process, which may be stuck reading a pipe.
func (s *signals) catchStops() {
	s.stops = make(chan os.Signal, 2)
	signal.Notify(s.stops, os.Interrupt, syscall.SIGTERM)
}

func (s *signals) release() {
	signal.Stop(s.stops)
	signal.Stop(s.brokenPipes)
	signal.Stop(s.reloads)
}

// reloadOnSignal reloads the config at each signal, until ctx ends.
func (s *server) reloadOnSignal(ctx context.Context, reloads <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-reloads:
			_, _ = s.Reload(ctx, false) // the reloader logs the outcome
		}
	}
}

// stopOnSignal begins the shutdown at the first signal, and detaches at any later one. It returns when alive ends.
// It counts signals, since the program may end Run's context at the same one.
func (s *server) stopOnSignal(alive context.Context, shutDown func(), stops <-chan os.Signal) {
	for received := 0; ; received++ {
		select {
		case <-alive.Done():
			return
		case <-stops:
		}
		if received == 0 {
			shutDown()
			s.logger.Info(shutdownMessage(s.reloader.Snapshot().Shutdown))
		} else {
			s.Detach()
			s.logger.Info("detaching: workers keep running, and the next start adopts them")
		}
	}
}

func shutdownMessage(mode pitcrew.Shutdown) string {
	const hurry = "; press Ctrl-C or send SIGTERM again to exit now and leave the workers running"
	switch mode {
	case pitcrew.Detach:
		return "stopping: workers keep running, and the next start adopts them"
	case pitcrew.Terminate:
		return "stopping: destroying every worker" + hurry
	default:
		return "stopping: waiting for jobs to finish" + hurry
	}
}
