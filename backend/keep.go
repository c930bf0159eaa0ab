package backend

import (
	"context"
	"time"
)

// A Keeper is a Backend that can keep a worker's files after the worker has gone, for a profile's
// KeepFailed. Kept files are not a worker: they run nothing, hold no device or cache, and are not in List.
// They outlive the process that kept them, and stay until RemoveKept.
type Keeper interface {
	// Keep saves the files of a worker that has exited, without the runner's registration and credentials.
	// The caller then destroys the worker. It is no error that its files have been kept already.
	// Keep returns ErrNoRoom if the disk is too full, and ErrNotFound if the worker does not exist.
	Keep(ctx context.Context, req KeepRequest) error
	// ListKept returns what is kept for an owner, also after its time.
	ListKept(ctx context.Context, owner string) ([]Kept, error)
	// RemoveKept removes a worker's kept files, and ends any shell in them. It is no error that there are none.
	RemoveKept(ctx context.Context, name string) error
	// OpenKept is like [ShellOpener.OpenShell], in a worker's kept files. The command has no
	// network, and no more rights than the job had. OpenKept returns ErrNotFound if nothing is kept.
	OpenKept(ctx context.Context, req ShellRequest) (status int, err error)
}

// KeepRequest asks for a worker's files to be kept.
type KeepRequest struct {
	// Name is the worker's.
	Name string
	// Until comes back from ListKept, to the second.
	Until time.Time
	// LeaveFree is how many bytes must be free on the disk once the files are kept.
	LeaveFree int64
}

// Kept describes one worker's kept files.
type Kept struct {
	Worker  string `json:"worker"`
	Profile string `json:"profile"`
	// Since is when they were kept, and Until when a manager removes them.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}
