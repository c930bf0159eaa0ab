// Package diskspace measures the free space of a local file system.
package diskspace

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Free returns how many bytes a user other than root could still write to the file system that holds dir.
func Free(dir string) (int64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return 0, fmt.Errorf("measure the disk at %s: %w", dir, err)
	}
	return freeBytes(&disk), nil
}
