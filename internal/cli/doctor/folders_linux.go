package doctor

import (
	"slices"

	"golang.org/x/sys/unix"
)

func networked(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil &&
		slices.Contains([]uint32{unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC}, uint32(disk.Type))
}
