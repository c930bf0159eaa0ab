package tart

import "golang.org/x/sys/unix"

func hostMemory() (uint64, error) {
	var info unix.Sysinfo_t
	err := unix.Sysinfo(&info)
	return uint64(info.Totalram) * uint64(info.Unit), err //nolint:unconvert // Totalram has 32 bits on some platforms
}
