package diskspace

import "golang.org/x/sys/unix"

// Linux counts blocks in Frsize. Its Bsize is the best size for a write, which can be far larger.
func freeBytes(disk *unix.Statfs_t) int64 { return int64(disk.Bavail * uint64(disk.Frsize)) }
