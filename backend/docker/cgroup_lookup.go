package docker

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// cgroupOf returns a container's cgroup. It is nil if that is not on this machine, or the container has not been seen running.
func (e *engine) cgroupOf(ctx context.Context, w *worker) (*cgroup, error) {
	if w.cgroupSought.Load() {
		return w.cgroup.Load(), nil
	}
	g := e.lastCgroup.Load().sibling(w.id)
	if g == nil {
		state, err := e.inspect(ctx, w)
		if err != nil || !state.Running {
			return nil, err
		}
		g = findCgroup(os.DirFS("/"), state.Pid, w.id)
	}
	if g != nil {
		e.lastCgroup.Store(g)
	}
	w.cgroup.Store(g)
	w.cgroupSought.Store(true)
	return g, nil
}

// sibling returns another container's cgroup if that is beside this one, as an engine's usually are.
// It returns nil otherwise, and for a nil cgroup.
func (g *cgroup) sibling(id string) *cgroup {
	if g == nil {
		return nil
	}
	dirs := map[string]string{}
	for controller, dir := range g.dirs {
		dirs[controller] = strings.Replace(dir, g.id, id, 1)
	}
	if _, err := fs.Stat(g.root, cmp.Or(dirs["memory"], dirs[""])); err != nil {
		return nil
	}
	return &cgroup{g.root, id, dirs}
}

// findCgroup looks through all processes if pid is not the container's, as it is
// not for an engine that has a process namespace of its own.
func findCgroup(root fs.FS, pid int, id string) *cgroup {
	if g := cgroupOfProcess(root, pid, id); g != nil {
		return g
	}
	processes, _ := fs.ReadDir(root, "proc") // none on other systems
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if g := cgroupOfProcess(root, pid, id); g != nil {
			return g
		}
	}
	return nil
}

// cgroupOfProcess returns nil unless the process is in a cgroup that is named after
// the container, which proves that the container runs on this machine.
func cgroupOfProcess(root fs.FS, pid int, id string) *cgroup {
	table, _ := fs.ReadFile(root, path.Join("proc", strconv.Itoa(pid), "cgroup")) // empty if there is no such process
	dirs := map[string]string{}
	for line := range strings.Lines(string(table)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		// Two dots lead out of this process's cgroup namespace.
		if len(fields) < 3 || !strings.Contains(fields[2], id) || strings.Contains(fields[2], "/..") {
			continue
		}
		// A sidecar has moved its processes to a child group.
		before, after, _ := strings.Cut(fields[2], id)
		suffix, _, _ := strings.Cut(after, "/")
		for controller := range strings.SplitSeq(fields[1], ",") {
			dirs[controller] = path.Join("sys/fs/cgroup", fields[1], before+id+suffix)
		}
	}
	if len(dirs) == 0 {
		return nil
	}
	return &cgroup{root, id, dirs}
}
