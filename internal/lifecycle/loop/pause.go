package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// saveGrace is how long after its context has ended a pause still waits to be saved.
const saveGrace = time.Second

// SetPaused implements Manager.Pause and Manager.Resume.
func (l *Loop) SetPaused(ctx context.Context, profile string, paused bool) error {
	saved, err := ask(ctx, l, func() (<-chan error, error) {
		if profile != "" && !l.fleet.hasProfile(profile) {
			return nil, fmt.Errorf("there is no profile %q", profile)
		}
		l.markAllDirty()
		l.store.setPaused(profile, paused)
		return l.store.saveAtOnce(), nil
	})
	if err != nil {
		return err
	}
	// The change is in force, so no error from here on may read as a refusal.
	late, cancel := timing.Linger(ctx, saveGrace)
	defer cancel()
	select {
	case err := <-saved:
		if err != nil {
			return fmt.Errorf("done, but a restart would undo it: %w", err)
		}
		return nil
	case <-late.Done():
		return errors.New("done, but a restart could undo it: saving it to the state directory is taking too long")
	}
}

func (s *store) paused(profile string) bool {
	if s.state.AllPaused {
		return !slices.Contains(s.state.Resumed, profile)
	}
	return slices.Contains(s.state.Paused, profile)
}

// setPaused pauses or resumes a profile, or all if none is named.
func (s *store) setPaused(profile string, paused bool) {
	state := &s.state
	if profile == "" {
		state.AllPaused = paused
		state.Paused = nil
		state.Resumed = nil
		return
	}
	exceptions := &state.Paused
	if state.AllPaused {
		exceptions = &state.Resumed
	}
	*exceptions = slices.DeleteFunc(slices.Clone(*exceptions), func(name string) bool { return name == profile })
	if paused != state.AllPaused {
		*exceptions = append(*exceptions, profile)
	}
}

// forgetPauses drops what Pause and Resume have said about the profiles that a config lacks.
func (s *store) forgetPauses(fleet Fleet) {
	removed := func(name string) bool { return !fleet.hasProfile(name) }
	for _, names := range []*[]string{&s.state.Paused, &s.state.Resumed} {
		if slices.ContainsFunc(*names, removed) {
			*names = slices.DeleteFunc(slices.Clone(*names), removed)
			s.unsaved = true
		}
	}
}
