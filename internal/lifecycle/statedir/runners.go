package statedir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	runnersFolder = "runners"
	runnerVersion = 1
	// temporaryPrefix starts the name of a note that has yet to replace an earlier one. No runner's name does.
	temporaryPrefix = ".new-"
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
	path := filepath.Join(folder, r.Name)
	err = createFile(path, data)
	if errors.Is(err, fs.ErrExist) {
		err = replaceFile(path, data)
	}
	if err != nil {
		return fmt.Errorf("note runner: %w", err)
	}
	return nil
}

// createFile writes a file that must not exist yet.
func createFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// replaceFile leaves either the old content or the new, whenever the process is killed.
// Unlike renameio, it does not wait for the disk.
func replaceFile(path string, data []byte) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text())
	err := createFile(temporary, data)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // or else Runners does
	}
	return err
}

// ForgetRunner removes a runner's note, if it has one. Any goroutine may call it.
func (d *Dir) ForgetRunner(name string) {
	// A note that stays costs the next process one look-up.
	_ = os.Remove(filepath.Join(d.path, runnersFolder, name))
}

// Runners returns the notes that can be read, and removes those that a crash cut short.
// Call it before any NoteRunner.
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
		if strings.HasPrefix(entry.Name(), temporaryPrefix) {
			d.ForgetRunner(entry.Name())
			continue
		}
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
