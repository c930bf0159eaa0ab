package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// folderFacts is what is known of a folder that a manager locks files in.
type folderFacts struct {
	path   string
	exists bool
	// unwritable is why this user cannot write to it or create it.
	unwritable error
	networked  bool
}

func checkFolders(ctx context.Context, stateDir, lockDir string) []Finding {
	// A call on a dead mount blocks forever, and a context cannot interrupt it.
	state := withTimeout(ctx, cancellable(func() []Finding { return checkStateDir(stateDir) }))
	if state.err != nil {
		state.value = FromError(StateDir, Fault, state.err, "check the disk that holds "+stateDir)
	}
	if lockDir == "" {
		return append(state.value, pass(LockDir, "there is none, so no other process shares the budget"))
	}
	lock := withTimeout(ctx, cancellable(func() []Finding {
		owners, err := admission.DeadOwners(lockDir)
		return judgeLockDir(inspectFolder(lockDir), result[[]string]{owners, err})
	}))
	if lock.err != nil {
		lock.value = FromError(LockDir, Fault, lock.err, "check the disk that holds "+lockDir)
	}
	return append(state.value, lock.value...)
}

func checkStateDir(path string) []Finding {
	folder := judgeFolder(StateDir, "state_dir", inspectFolder(path))
	if folder.Verdict != OK {
		return []Finding{folder}
	}
	// A manager starts with empty state if the file is missing or damaged.
	if _, err := statedir.Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, statedir.ErrDamaged) {
		return FromError(StateDir, Fault, err, "run doctor as the manager's user, or make this user the owner of the folder's files")
	}
	return []Finding{folder}
}

// inspectFolder checks the path, or else its nearest parent that exists, where a manager would create it.
func inspectFolder(path string) folderFacts {
	for dir := path; ; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		switch {
		case (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) && dir != filepath.Dir(dir):
			continue
		case err != nil:
		case !info.IsDir():
			err = fmt.Errorf("%s is a file", dir)
		default:
			if err = unix.Access(dir, unix.R_OK|unix.W_OK|unix.X_OK); err != nil {
				err = fmt.Errorf("%s: %w", dir, err)
			}
		}
		return folderFacts{path: path, exists: dir == path, unwritable: err, networked: networked(dir)}
	}
}

func judgeFolder(check Check, key string, f folderFacts) Finding {
	switch {
	case f.unwritable != nil:
		return Finding{Check: check, Verdict: Fault, Detail: fmt.Sprintf("this user cannot write in %s (%v)", f.path, f.unwritable),
			Remedy: "run doctor as the manager's user, or set " + key + " to a folder that this user can write"}
	case f.networked:
		return Finding{Check: check, Verdict: Fault, Detail: f.path + " is on a network file system, whose locks cannot be relied on",
			Remedy: "set " + key + " to a folder on a local disk"}
	case !f.exists:
		return pass(check, "%s can be created", f.path)
	}
	return pass(check, "%s can be written", f.path)
}

func judgeLockDir(f folderFacts, dead result[[]string]) (findings []Finding) {
	folder := judgeFolder(LockDir, "admission.lock_dir", f)
	switch {
	case folder.Verdict == OK && dead.err != nil:
		return FromError(LockDir, Fault, dead.err, "let this user read the files in "+f.path)
	case folder.Verdict != OK, len(dead.value) == 0:
		return []Finding{folder}
	}
	for _, owner := range dead.value {
		findings = append(findings, Finding{Check: LockDir, Verdict: Warning, Detail: "owner " + owner + " is not running, but its workers still count against the budget",
			Remedy: "start it again, or run `pitcrew admission forget " + owner + "` once its workers are gone"})
	}
	return findings
}
