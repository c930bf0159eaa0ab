package backend

import "context"

// A UsageMeter is a Backend whose workers share one host's disk and memory, and
// that can tell who uses them. A manager uses it to enforce Resources.Disk, and to
// end the job that would take the host from the others. It asks only while jobs run.
type UsageMeter interface {
	// Host names the host. It does no I/O. Backends that return the same name share a host.
	Host() string
	// FreeDiskNow is like [DiskMeter.FreeDisk], but never repeats an earlier answer.
	FreeDiskNow(ctx context.Context) (int64, error)
	// DiskUse measures what a worker has added to the host's disks.
	DiskUse(ctx context.Context, name string) (DiskUse, error)
	// MemoryUse measures a launched worker and its host. It may be called ten times a second.
	MemoryUse(ctx context.Context, name string) (MemoryUse, error)
}

// DiskUse is in bytes.
type DiskUse struct {
	// Written is all that a worker has written and not deleted, wherever that is.
	Written int64
	// Disk names the disk that FreeDiskNow reports on, if that is the fullest of several. Empty means that there is one.
	Disk string
	// Elsewhere is the part of Written that is on the other disks.
	Elsewhere int64
}

// MemoryUse is in bytes. Caches that the system can drop count as free.
type MemoryUse struct {
	// Worker is what the worker uses, including swap.
	Worker int64
	// Free is what is left for all of the host's workers, out of Total. Both include swap.
	Free, Total int64
}

// A CacheDropper is a Backend that keeps caches on its workers' disk.
type CacheDropper interface {
	// DropCaches removes caches that no worker has, the least recently used first,
	// until enough is free or none is left. It returns about how many bytes it freed.
	DropCaches(ctx context.Context, req DropRequest) (int64, error)
}

// DropRequest says how much room is wanted.
type DropRequest struct {
	// Owner is the installation whose caches may go.
	Owner string
	// Free is how many bytes should be free on the disk.
	Free int64
}
