//go:build !linux

package diskspace

import "golang.org/x/sys/unix"

func freeBytes(disk *unix.Statfs_t) int64 { return int64(disk.Bavail * uint64(disk.Bsize)) }
