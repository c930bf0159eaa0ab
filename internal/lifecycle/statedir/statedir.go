// Package statedir keeps the little that a manager must remember and a listing
// of its workers cannot tell.
package statedir

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/pitcrew/pitcrew/profile"
)

const (
	version   = 1
	stateFile = "state.json"
	lockFile  = "lock"
)

// State is the content of the state file.
type State struct {
	Version int    `json:"version"`
	Owner   string `json:"owner"`
	// AllPaused pauses every profile, also ones that are added later, but for those in Resumed.
	AllPaused bool     `json:"all_paused,omitempty"`
	Paused    []string `json:"paused,omitempty"`
	Resumed   []string `json:"resumed,omitempty"`
	Pools     []Pool   `json:"pools,omitempty"`
	// ScaleSets lists every set that has been served, as they outlive their pools.
	ScaleSets []ScaleSet `json:"scale_sets,omitempty"`
}

// ScaleSet identifies a scale set.
type ScaleSet struct {
	Scope       string `json:"scope"`
	Name        string `json:"name"`
	RunnerGroup string `json:"runner_group,omitempty"`
}

// Pool is what is remembered of a pool.
type Pool struct {
	Profile     string `json:"profile"`
	Scope       string `json:"scope"`
	ScaleSet    string `json:"scale_set"`
	RunnerGroup string `json:"runner_group,omitempty"`
	// Listener is the listener's own note, which names its message session.
	Listener string `json:"listener,omitempty"`
	// Due names the runners that are still to be deregistered.
	Due []string `json:"due,omitempty"`
	// Backlog is how many jobs were waiting. They may have lapsed since, and must not be taken again before they can start.
	Backlog int `json:"backlog,omitempty"`
	// HandedBack reports that those jobs had been left in GitHub's queue.
	HandedBack bool `json:"handed_back,omitempty"`
	// Awaited names the workers that were idle or starting meanwhile. Each that takes a job takes one of those.
	Awaited []string `json:"awaited,omitempty"`
	// Charge stands for the pool's workers while its backend cannot be listed.
	Charge []Charge `json:"charge,omitempty"`
}

// Charge is a number of workers of one cost.
type Charge struct {
	Cost    profile.Quantities `json:"cost"`
	Workers int                `json:"workers"`
}

// Dir is a state directory that this process holds.
type Dir struct {
	// State is what the directory held when it was opened.
	State State
	// Warning is not empty if the state file was damaged.
	Warning string

	path string
	lock *Lock
	// written reports that the state file has been there since the last loss.
	written bool
	losses  chan error
	taken   error
	// encoded is memory that one Save leaves to the next.
	encoded bytes.Buffer
}

// Open takes a state directory, making it if need be.
func Open(path, instance string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find state directory: %w", err)
	}
	lock, err := TakeLock(path, lockFile)
	if err != nil {
		return nil, err
	}
	d := &Dir{path: path, lock: lock, losses: make(chan error, 1)}
	if err := d.load(instance); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Dir) load(instance string) error {
	host, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("read host name: %w", err)
	}
	d.State, err = Read(d.path)
	switch {
	case err == nil:
		d.written = true
		return nil
	case errors.Is(err, ErrDamaged):
		file := filepath.Join(d.path, stateFile)
		if err := os.Rename(file, file+".damaged"); err != nil {
			return fmt.Errorf("set damaged state aside: %w", err)
		}
		d.Warning = fmt.Sprintf("%s was damaged, and is kept as %s.damaged: workers are found again, but pauses are forgotten", file, stateFile)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	d.State = State{Owner: owner(host, d.path, instance)}
	return d.Save(d.State)
}

// ErrDamaged means that the state file is one that [Open] sets aside.
var ErrDamaged = errors.New("the state file is damaged")

// Read returns a directory's state. It needs no lock, as the file is replaced atomically.
func Read(path string) (State, error) {
	file := filepath.Join(path, stateFile)
	data, err := os.ReadFile(file)
	if err != nil {
		return State{}, fmt.Errorf("read state: %w", err)
	}
	var s State
	err = json.Unmarshal(data, &s)
	switch {
	case s.Version > version:
		return State{}, fmt.Errorf("%s has format %d, and this PitCrew reads up to %d: run the newer PitCrew that wrote it", file, s.Version, version)
	case err != nil || s.Owner == "":
		return State{}, ErrDamaged
	}
	return s, nil
}

// Owner returns the id that a manager has, or will have, with this state
// directory. It takes no lock and writes nothing.
func Owner(path, instance string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", fmt.Errorf("find state directory: %w", err)
	}
	state, err := Read(path)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrDamaged) {
		return state.Owner, err
	}
	host, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("read host name: %w", err)
	}
	return owner(host, path, instance), nil
}

// owner derives an installation's id. Were it random, losing the state
// directory would orphan every worker.
func owner(host, path, instance string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", host, path, instance))
	return fmt.Sprintf("%x", sum[:8])
}

// Save replaces the state file atomically, and makes the directory again if it has been deleted.
// Calls must not overlap.
func (d *Dir) Save(s State) error {
	if err := d.ensureLocked(); err != nil {
		return fmt.Errorf("save state: %w", err)
	}
	s.Version = version
	d.encoded.Reset()
	err := json.NewEncoder(&d.encoded).Encode(s) // indenting would take longer than all the rest
	if err == nil {
		err = renameio.WriteFile(filepath.Join(d.path, stateFile), d.encoded.Bytes(), 0o600, renameio.WithTempDir(d.path))
	}
	if err != nil {
		return fmt.Errorf("save state: %w", err)
	}
	d.written = true
	return nil
}

// Close lets another manager take the directory. It returns [ErrTaken] if one already has.
func (d *Dir) Close() error { return errors.Join(d.taken, d.lock.Close()) }
