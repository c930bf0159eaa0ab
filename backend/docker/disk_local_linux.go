package docker

import (
	"bufio"
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/pitcrew/pitcrew/internal/backend/diskspace"
)

// findLocalRoot returns nil unless the process behind an engine's socket is a
// dockerd in this mount namespace. A Unix socket alone proves nothing: it may
// lead to a VM or another host, or be mounted into this process's container.
func findLocalRoot(ctx context.Context, host string, info *engineInfo) *localRoot {
	socket, isUnix := strings.CutPrefix(host, "unix://")
	hostname, _ := os.Hostname()
	if !isUnix || info.rootDir == "" || info.hostname != hostname {
		return nil
	}
	pid := listenerOf(ctx, socket)
	if pid == 1 && (socket == "/var/run/docker.sock" || socket == "/run/docker.sock") {
		// systemd opens the default socket, and hands it to the default engine.
		text, _ := os.ReadFile("/run/docker.pid")
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	if !sharesMounts(pid) {
		return nil
	}
	return &localRoot{info.rootDir, func() bool { return sharesMounts(pid) }}
}

// listenerOf returns the process that opened a socket, or 0 if this one cannot see it.
func listenerOf(ctx context.Context, socket string) (pid int) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return 0
	}
	defer conn.Close()
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) { // a failure leaves 0
		if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			pid = int(peer.Pid)
		}
	})
	return pid
}

// sharesMounts reports whether a process is a dockerd in this mount namespace.
// Only root may read its namespace's id, but anyone may read its mounts, and
// no two namespaces share a mount's id.
func sharesMounts(pid int) bool {
	proc := "/proc/" + strconv.Itoa(pid)
	mount := firstLine("/proc/self/mountinfo")
	return firstLine(proc+"/comm") == "dockerd" && mount != "" && firstLine(proc+"/mountinfo") == mount
}

// firstLine is empty for a file that cannot be read.
func firstLine(name string) string {
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Scan()
	return lines.Text()
}

// space measures the root folder and its volumes, which may be on a disk of their own.
func (r *localRoot) space() (freeSpace, error) {
	free, err := diskspace.Free(r.dir)
	if err != nil {
		return freeSpace{}, err
	}
	volumes, err := diskspace.Free(filepath.Join(r.dir, "volumes"))
	if err != nil { // only root may look inside the root folder
		volumes = free
	}
	return freeSpace{layers: free, volumes: volumes}, nil
}
