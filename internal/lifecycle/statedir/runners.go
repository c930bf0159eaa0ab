package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	runnersFolder = "runners"
	runnerVersion = 1
)

// Runner is a note that a runner may be registered. Each is a file with the
// runner's name. It is not synced, so it is quick to write and outlives the
// process, but perhaps not a power failure. Later versions keep these fields.
type Runner struct {
	Version int    `json:"version"`
	Name    string `json:"-"`
	Profile string `json:"profile"`
	Scope   string `json:"scope"`
	// Ran is how long its job has been seen to run.
	Ran time.Duration `json:"ran_ns,omitempty"`
}

// NoteRunner writes a runner's note. Any goroutine may call it.
func (d *Dir) NoteRunner(r Runner) error {
	r.Version = runnerVersion
	data, err := json.Marshal(r)
	if err != nil {
		return fmt.Errorf("note runner: %w", err)
	}
	folder := filepath.Join(d.path, runnersFolder)
	_ = os.Mkdir(folder, 0o700) // if it is still missing, the write says so
	if err := os.WriteFile(filepath.Join(folder, r.Name), data, 0o600); err != nil {
		return fmt.Errorf("note runner: %w", err)
	}
	return nil
}

// ForgetRunner removes a runner's note, if it has one. Any goroutine may call it.
func (d *Dir) ForgetRunner(name string) {
	// A note that stays costs the next process one look-up.
	_ = os.Remove(filepath.Join(d.path, runnersFolder, name))
}

// Runners returns the notes that can be read, and removes those that a crash cut short.
func (d *Dir) Runners() ([]Runner, error) {
	folder := filepath.Join(d.path, runnersFolder)
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read runners' notes: %w", err)
	}
	var runners []Runner
	var faults []error
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			faults = append(faults, fmt.Errorf("read runner's note: %w", err))
			continue
		}
		r := Runner{Name: entry.Name()}
		err = json.Unmarshal(data, &r)
		if err != nil || r.Profile == "" || r.Scope == "" {
			d.ForgetRunner(r.Name)
			continue
		}
		runners = append(runners, r)
	}
	return runners, errors.Join(faults...)
}
