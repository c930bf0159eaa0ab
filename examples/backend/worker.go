package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// A worker is a folder. It holds these, and a status file for each step that has begun.
type worker struct{ dir string }

const (
	recordFile = "record.json"
	outputFile = "output"
	leashFile  = "leash" // a named pipe: see supervisor
	homeFolder = "home"  // the copy of the image, where every step runs
)

func (w worker) path(name string) string { return filepath.Join(w.dir, name) }

// A record is what List must tell a later process.
type record struct {
	Owner    string
	Created  time.Time
	Metadata map[string]string
}

// create fills the folder under another name, so that nobody sees half of it.
func (w worker) create(req backend.Request) error {
	text, err := json.Marshal(record{Owner: req.Owner, Created: time.Now(), Metadata: req.Metadata})
	if err != nil {
		return err
	}
	draft := worker{filepath.Join(filepath.Dir(w.dir), "draft-"+req.Name)}
	defer os.RemoveAll(draft.dir)
	if err := errors.Join(
		os.MkdirAll(draft.path(homeFolder), 0o700),
		os.WriteFile(draft.path(recordFile), text, 0o600),
		os.WriteFile(draft.path(outputFile), nil, 0o600),
		syscall.Mkfifo(draft.path(leashFile), 0o600),
	); err != nil {
		return err
	}
	return os.Rename(draft.dir, w.dir)
}

func (w worker) record() (r record, err error) {
	text, err := os.ReadFile(w.path(recordFile))
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	return r, err
}

// lastStep returns the latest step to have begun, or "" if none has.
func (w worker) lastStep() step {
	for _, s := range slices.Backward([]step{copyImage, preinstall, prerun, runner}) {
		if _, err := os.Stat(w.path(string(s))); err == nil {
			return s
		}
	}
	return ""
}

// status returns a step's exit status, or that of a killed process if it has written none.
func (w worker) status(s step) (code int, written bool) {
	text, _ := os.ReadFile(w.path(string(s)))
	code, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 128 + int(syscall.SIGKILL), false
	}
	return code, true
}

// phase fails with fs.ErrNotExist once the worker is being destroyed.
func (w worker) phase() (backend.Phase, error) {
	// In this order: a step holds the leash from before it has a status file until that is written.
	last := w.lastStep()
	running, err := held(w.path(leashFile))
	if err != nil {
		return "", err
	}
	code, written := w.status(last)
	switch {
	case last == "":
		return backend.Preparing, nil
	case !running && (last == runner || code != 0):
		return backend.Exited, nil
	case last == runner:
		return backend.Launched, nil
	case last == prerun, last == preinstall && written && code == 0:
		return backend.Prepared, nil
	}
	return backend.Preparing, nil
}
