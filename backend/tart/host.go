package tart

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/pitcrew/pitcrew/profile"
)

// Size returns the host's CPUs and memory.
func (b *Backend) Size(context.Context) (profile.Quantities, error) {
	memory, err := hostMemory()
	if err != nil {
		return nil, fmt.Errorf("measure the host's memory: %w", err)
	}
	return profile.Quantities{profile.CPUs: float64(runtime.NumCPU()), profile.Memory: float64(memory)}, nil
}

// FreeDisk returns the bytes that are free where the Tart home is, or will be.
func (b *Backend) FreeDisk(context.Context) (int64, error) {
	for dir := b.tart.home; ; dir = filepath.Dir(dir) {
		var disk unix.Statfs_t
		err := unix.Statfs(dir, &disk)
		switch {
		case err == nil:
			return int64(disk.Bavail * uint64(disk.Bsize)), nil
		case !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir):
			return 0, fmt.Errorf("measure the disk of %s: %w", dir, err)
		}
	}
}
