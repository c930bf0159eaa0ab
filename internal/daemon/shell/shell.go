// Package shell opens a shell in a worker: a fresh one of a profile, a running one, or the kept files of one
// whose job failed. It asks the backends themselves, so it needs no manager, and is safe beside one.
//
// fresh.go makes a fresh worker, and record.go and cleanup.go see to it that none is left behind.
// existing.go finds the other two kinds.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
)

// searchTimeout bounds the look for a worker on one backend.
const searchTimeout = 30 * time.Second

// A Kind is what a shell is opened in.
type Kind int

// The kinds.
const (
	Fresh Kind = iota
	Running
	Kept
)

// A Target is a place in which a command can be run. Close it after use.
type Target struct {
	Kind Kind
	// Worker is the worker's name.
	Worker string
	// Until is when kept files expire.
	Until time.Time

	open func(context.Context, backend.ShellRequest) (int, error)
	// exists reports whether the worker still runs, or its files are still kept.
	exists func(context.Context) bool
	close  func(context.Context) error
}

// killedStatus is that of a command that was killed, as it is when its worker ends.
const killedStatus = 137

// Run runs a command, and returns its exit status. The request needs no Name.
func (t *Target) Run(ctx context.Context, req backend.ShellRequest) (int, error) {
	req.Name = t.Worker
	status, err := t.open(ctx, req)
	mayHaveEnded := errors.Is(err, backend.ErrNotFound) || status == killedStatus
	switch {
	case !mayHaveEnded || t.exists(ctx):
		return status, err
	case t.Kind == Kept:
		return 0, fmt.Errorf("the kept files of %s have been removed", t.Worker)
	}
	return 0, fmt.Errorf("the worker %s has ended", t.Worker)
}

// Close removes a fresh worker, and leaves any other as it is.
func (t *Target) Close(ctx context.Context) error { return t.close(ctx) }

func openerOf(b backend.Backend, at assemble.Location) (backend.ShellOpener, error) {
	opener, ok := backend.As[backend.ShellOpener](b)
	if !ok {
		return nil, fmt.Errorf("the %s backend cannot open a shell in a worker: only docker and tart can", at.Kind)
	}
	return opener, nil
}

// checkEntry returns why no command can be run in a worker. It tries one, as listing the
// manager's workers would have this process look after the manager's networks too.
func checkEntry(ctx context.Context, opener backend.ShellOpener, name string) error {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	_, err := opener.OpenShell(ctx, backend.ShellRequest{Name: name, Command: []string{"/bin/sh", "-c", ":"}, Stdout: io.Discard, Stderr: io.Discard})
	return err
}

// workerTarget returns a target that has yet to be given its close.
func workerTarget(kind Kind, opener backend.ShellOpener, name string) *Target {
	exists := func(ctx context.Context) bool { return checkEntry(ctx, opener, name) == nil }
	return &Target{Kind: kind, Worker: name, open: opener.OpenShell, exists: exists}
}
