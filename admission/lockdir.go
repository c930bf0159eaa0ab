package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	ledgerVersion = 1
	ledgerFile    = "ledger.json"
	// lockFile guards the ledger. It is never replaced, or two processes could each lock one.
	lockFile = "ledger.lock"
	// An owner locks its own file for life, and touches it at each Sync. It is empty until the first.
	ownerSuffix = ".owner"

	lockRetry = 2 * time.Millisecond
	// lockTimeout is far longer than a turn at the ledger takes. A caller that
	// waited on would have no reason to give for the jobs that wait behind it.
	lockTimeout = 3 * time.Second
	// stuckAfter is how long an owner's demand lasts without a Sync.
	stuckAfter = 30 * time.Second
)

// lockDir is the folder through which processes share a ledger.
type lockDir string

func (d lockDir) path(name string) string { return filepath.Join(string(d), name) }

// newLock returns a lock whose file the folder's group can use. Go opens every
// file close-on-exec, so no child process inherits it.
func (d lockDir) newLock(name string) *flock.Flock {
	return flock.New(d.path(name), flock.SetPermissions(0o660))
}

func (d lockDir) create() error {
	if err := os.MkdirAll(string(d), 0o770); err != nil {
		return fmt.Errorf("make lock directory: %w: set admission.lock_dir to a folder that this user can write", err)
	}
	return nil
}

// update reads the ledger, lets change work on it, and writes it back if it
// differs, all under the lock. It returns the file's content.
func (d lockDir) update(ctx context.Context, change func(*ledger) error) ([]byte, error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := d.newLock(lockFile)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("wait for %s: %w: another process holds it, and may be suspended: resume or end that process", lock.Path(), err)
		}
		return nil, fmt.Errorf("lock the ledger: %w", err)
	}
	defer lock.Close()

	before, l, err := d.read()
	if err != nil {
		return nil, err
	}
	if err := change(l); err != nil {
		return nil, err
	}
	after, err := json.Marshal(l)
	if err == nil && !slices.Equal(before, after) {
		err = renameio.WriteFile(d.path(ledgerFile), after, 0o660, renameio.WithTempDir(string(d)))
	}
	if err != nil {
		return nil, fmt.Errorf("write the ledger: %w", err)
	}
	return after, nil
}

func (d lockDir) read() ([]byte, *ledger, error) {
	path := d.path(ledgerFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &ledger{Version: ledgerVersion}, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("read the ledger: %w", err)
	}
	l, err := decodeLedger(data)
	if err != nil {
		return nil, nil, fmt.Errorf("the ledger %s %w", path, err)
	}
	return data, l, nil
}

// decodeLedger's error continues a sentence about the file.
func decodeLedger(data []byte) (*ledger, error) {
	var l ledger
	err := json.Unmarshal(data, &l)
	switch {
	case l.Version > ledgerVersion:
		return nil, fmt.Errorf("has format %d, and this PitCrew reads up to %d: upgrade this one", l.Version, ledgerVersion)
	case err == nil && l.Version == ledgerVersion && l.valid():
		return &l, nil
	}
	return nil, errors.New("is damaged: delete it, and the running managers will write their leases again")
}

// valid reports whether a ledger is one that the planner could have written.
func (l *ledger) valid() bool {
	for i, e := range l.Members {
		wellFormed := e != nil && checkOwner(e.Owner) == nil && len(e.Turns) == len(e.Pools) && e.validate() == nil
		if !wellFormed {
			return false
		}
		if i > 0 && l.Members[i-1].Owner >= e.Owner {
			return false
		}
	}
	return true
}

// alive reports whether a process holds an owner's lock.
func (d lockDir) alive(owner string) bool {
	probe := flock.New(d.path(owner+ownerSuffix), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// presence tells whether an owner's process is alive, and answering. One that
// has joined and has yet to Sync counts as gone: what the ledger has of it, if
// anything, is from an earlier process.
func (d lockDir) presence(owner string) presence {
	info, err := os.Stat(d.path(owner + ownerSuffix))
	notSynced := err == nil && info.Size() == 0
	switch {
	case !d.alive(owner) || notSynced:
		return gone
	case err == nil && time.Since(info.ModTime()) > stuckAfter:
		return stuck
	}
	return present
}

// unaccounted names the living owners that a ledger lacks, because it has been
// deleted since they last wrote to it.
func (d lockDir) unaccounted(l *ledger) ([]string, error) {
	files, err := os.ReadDir(string(d))
	if err != nil {
		return nil, fmt.Errorf("read lock directory: %w", err)
	}
	var owners []string
	for _, file := range files {
		if owner, ok := strings.CutSuffix(file.Name(), ownerSuffix); ok && !l.has(owner) && d.presence(owner) != gone {
			owners = append(owners, owner)
		}
	}
	return owners, nil
}

// Forget releases the leases that an owner has left in the ledger of a
// [FileLock] admitter. It refuses an owner whose process is alive.
func Forget(ctx context.Context, dir, owner string) error {
	if err := checkOwner(owner); err != nil {
		return err
	}
	d := lockDir(dir)
	_, err := d.update(ctx, func(l *ledger) error {
		switch {
		case d.alive(owner):
			return fmt.Errorf("owner %s is running: stop it, and it will release its share of the budget", owner)
		case !l.has(owner):
			return fmt.Errorf("the ledger in %s has no owner %s: `pitcrew status` names the ones to forget", dir, owner)
		}
		l.forget(owner)
		return d.removeOwnerFile(owner)
	})
	return err
}

func (d lockDir) removeOwnerFile(owner string) error {
	if err := os.Remove(d.path(owner + ownerSuffix)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
