package daemon

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// sweepInterval is how often the mirror is told which workers exist. It gets no event for one that
// went while no manager ran.
const sweepInterval = 10 * time.Minute

// openMirror opens the mirror if the config asks for one. Jobs can run without it, so a failure is only warned of.
func (s *server) openMirror(setup assemble.Setup, env assemble.Environment) {
	keys := setup.Doc.Mirror
	if !keys.On {
		return
	}
	options := mirror.Options{
		Dir:         mirror.Dir(setup.StateDir),
		MaxSize:     keys.MaxSize(),
		MinFreeDisk: func() int64 { return s.reloader.Snapshot().MinFreeDisk },
		RootCAs:     func(scope string) []byte { return s.reloader.Snapshot().RootCAs[scope] },
		OnUse:       s.monitor.AddMirrorUse,
		Logger:      s.logger,
	}
	if env.HTTPClient != nil {
		options.Transport = env.HTTPClient.Transport
	}
	opened, err := mirror.Open(options)
	if err != nil {
		s.monitor.DoWithout("the mirror is off until the next start, and jobs download from GitHub", err.Error())
		return
	}
	s.mirror = opened
	s.reloader.UseMirror(opened.Wrap)
	s.monitor.ShowMirror(opened.Size)
}

// observeForMirror has a new manager tell the mirror of jobs, and of their runners' output.
func (s *server) observeForMirror(c *pitcrew.Config) {
	if s.mirror != nil {
		c.Observers = append(c.Observers, s.mirror)
		c.Recorder = s.mirror.Recorder(c.Recorder)
	}
}

// sweepMirror has the mirror forget the workers that have gone, until ctx ends.
func (s *server) sweepMirror(ctx context.Context) {
	for s.mirror != nil && timing.Sleep(ctx, sweepInterval) {
		asked := time.Now()
		status, err := s.Manager.Status(ctx)
		names, complete := workerNames(status)
		if err == nil && complete {
			s.mirror.DetachOthers(names, asked)
		}
	}
}

// workerNames is not complete while a backend has not been listed.
func workerNames(status lifecycle.Status) (names []string, complete bool) {
	for _, pool := range status.Pools {
		if pool.Workers == nil {
			return nil, false
		}
		for _, w := range pool.Workers {
			names = append(names, w.Name)
		}
	}
	return names, true
}
