package doctor

import "golang.org/x/sys/unix"

func networked(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && disk.Flags&unix.MNT_LOCAL == 0
}
