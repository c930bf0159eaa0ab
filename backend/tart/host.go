package tart

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"

	"github.com/pitcrew/pitcrew/internal/backend/diskspace"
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
		free, err := diskspace.Free(dir)
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return free, err
		}
	}
}
