package tart

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/pitcrew/pitcrew/backend"
)

const recordFormat = 1

// The files in a VM's folder in a recordStore.
const (
	recordFile = "record.json"
	// busyFile is locked by the `tart clone` or `tart run` at work on the VM. Both
	// outlive a killed manager, and Tart's listing shows neither at first.
	busyFile   = "busy"
	logFile    = "tart.log" // what the last `tart run` printed
	outputFile = "output"   // the host's copy of the guest's output
	timesFile  = "times"    // when each part of that was copied
)

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9_-][A-Za-z0-9._-]{0,63}$`)
	validVM   = regexp.MustCompile(`^pitcrew-[A-Za-z0-9._-]+$`)
)

// A record says that a VM is ours. The VM is a worker, or a pinned image.
type record struct {
	Format   int               `json:"format"`
	Name     string            `json:"name"`
	VM       string            `json:"vm"`
	Owner    string            `json:"owner"`
	Profile  string            `json:"profile"`
	Created  time.Time         `json:"created"`
	Phase    backend.Phase     `json:"phase"`
	Hardware hardware          `json:"hardware"`
	Metadata map[string]string `json:"metadata,omitempty"`

	// For an image: its name in the profile, and what identifies its content.
	Source  string `json:"source,omitempty"`
	Content string `json:"content,omitempty"`
	// For an image in which a worker has found a runner: the runner's folder, and the date of its run.sh.
	RunnerDir  string    `json:"runner_dir,omitempty"`
	RunnerDate time.Time `json:"runner_date,omitzero"`

	// For a worker.
	Settings     workerSettings `json:"shape,omitzero"`
	StartTimeout time.Duration  `json:"start_timeout_ns,omitempty"`
	End          *exitRecord    `json:"end,omitempty"`

	folder folder
}

// An exitRecord says how a worker ended. It is written once the host has all the output that it will get.
type exitRecord struct {
	Code int   `json:"code"`
	Size int64 `json:"size"`
	// Loss says why the end of the output is missing. Empty means that it is not.
	Loss string `json:"loss,omitempty"`
}

// A recordStore is a folder of records, each in a folder with its name.
type recordStore string

func (s recordStore) folder(name string) folder { return folder(filepath.Join(string(s), name)) }

func notFound(name string) error { return fmt.Errorf("%s: %w", name, backend.ErrNotFound) }

// orNotFound turns a missing file into ErrNotFound if the record has just been removed.
func (r record) orNotFound(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		if _, statErr := os.Stat(r.folder.file(recordFile)); errors.Is(statErr, fs.ErrNotExist) {
			return notFound(r.Name)
		}
	}
	return err
}

// read returns a record. With an error it returns as much of it as could be read.
func (s recordStore) read(name string) (record, error) {
	r := record{folder: s.folder(name)}
	path := r.folder.file(recordFile)
	if !validName.MatchString(name) {
		return r, notFound(name)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, notFound(name)
	}
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	switch {
	case r.Format > recordFormat:
		return r, fmt.Errorf("%s has format %d, but this PitCrew reads format %d: upgrade PitCrew", path, r.Format, recordFormat)
	case err != nil || r.Format < 1 || !validVM.MatchString(r.VM):
		return r, fmt.Errorf("%s is damaged: stop and delete the VM pitcrew-%s-* with tart, and then remove that folder", path, name)
	case r.Name != name: // on a disk that ignores case
		return r, notFound(name)
	}
	return r, nil
}

// all returns an owner's records in order of name. It removes any folder that a crash left without a record.
func (s recordStore) all(owner string) ([]record, error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []record
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		r, err := s.read(entry.Name())
		switch {
		case errors.Is(err, backend.ErrNotFound):
			r.folder.removeIfAbandoned()
		case r.Owner != "" && r.Owner != owner: // another's, even if it is damaged
		case err != nil:
			return nil, err
		default:
			records = append(records, r)
		}
	}
	return records, nil
}

// locked calls do with a record that nobody else changes meanwhile.
func (s recordStore) locked(ctx context.Context, name string, do func(record) error) error {
	if !validName.MatchString(name) {
		return notFound(name)
	}
	unlock, err := s.folder(name).lock(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return notFound(name)
	}
	if err != nil {
		return err
	}
	defer unlock()
	r, err := s.read(name)
	if err != nil {
		return err
	}
	return do(r)
}

// changePhase changes a record's phase, and fails if that was not the one expected.
func (s recordStore) changePhase(ctx context.Context, name string, from, to backend.Phase) error {
	return s.locked(ctx, name, func(r record) error {
		if r.Phase != from {
			return fmt.Errorf("%s is %s, not %s", name, r.Phase, from)
		}
		r.Phase = to
		return r.save()
	})
}

// create saves a new record in a folder that the caller has locked. `tart clone` silently replaces any VM of the
// same name, so the VM gets a random one.
func (r *record) create(f folder) error {
	r.Format = recordFormat
	r.Created = time.Now()
	r.Phase = backend.Preparing
	r.folder = f
	r.VM = "pitcrew-" + r.Name + "-" + strings.ToLower(rand.Text()[:10])
	// These are created now, as creating one later could race with the folder's removal.
	for _, name := range []string{busyFile, logFile, outputFile, timesFile} {
		if err := os.WriteFile(f.file(name), nil, 0o600); err != nil {
			return err
		}
	}
	return r.save()
}

// save needs the folder's lock.
func (r record) save() error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(r.folder.file(recordFile), data, 0o600, renameio.WithTempDir(string(r.folder)))
}
