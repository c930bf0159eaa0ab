package docker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
)

// MemoryUse reads the cgroups of a worker and its sidecar, and what is left under the machine's memory
// and under any limit on a cgroup above them. It fails unless the engine runs on this machine.
func (b *Backend) MemoryUse(ctx context.Context, name string) (backend.MemoryUse, error) {
	e := b.engine
	w, err := e.findWorker(ctx, name)
	if err != nil {
		return backend.MemoryUse{}, err
	}
	parts, err := e.containersOf(ctx, w)
	if err != nil {
		return backend.MemoryUse{}, err
	}
	use, err := e.memoryUse(ctx, w)
	if err != nil || len(parts) == 1 {
		return use, err
	}
	sidecar, err := e.memoryUse(ctx, parts[1])
	if err == nil { // otherwise the daemon has died
		use.Worker += sidecar.Worker
	}
	return use, nil
}

func (e *engine) memoryUse(ctx context.Context, w *worker) (backend.MemoryUse, error) {
	found, err := e.cgroupOf(ctx, w)
	if err != nil {
		return backend.MemoryUse{}, err
	}
	group := found.memory()
	use, err := group.use()
	if err != nil {
		return use, fmt.Errorf("measure the memory of %s: %w", w.name, err)
	}
	// Under cgroup v1 the engine does not hear of a kill when the whole machine has run out.
	if group.oomKills() > 0 {
		w.sawOOMKill.Store(true)
	}
	return use, nil
}

// A memoryGroup is the folder in which the kernel counts a container's memory.
type memoryGroup struct {
	root  fs.FS
	dir   string // empty if it is not on this machine
	files memoryFiles
}

// memoryFiles holds the names of a group's files in one version of cgroups.
type memoryFiles struct{ usage, limit, kills string }

var (
	v1Files = memoryFiles{"memory.usage_in_bytes", "memory.limit_in_bytes", "memory.oom_control"}
	v2Files = memoryFiles{"memory.current", "memory.max", "memory.events"}
)

// memory returns a group with no folder for a nil cgroup.
func (g *cgroup) memory() *memoryGroup {
	switch {
	case g == nil:
		return &memoryGroup{}
	case g.dirs["memory"] != "":
		return &memoryGroup{g.root, g.dirs["memory"], v1Files}
	}
	return &memoryGroup{g.root, g.dirs[""], v2Files}
}

func (g *memoryGroup) use() (backend.MemoryUse, error) {
	if g.dir == "" {
		return backend.MemoryUse{}, fmt.Errorf("its cgroup is not on this machine: %w", errors.ErrUnsupported)
	}
	used, err := g.used(g.dir)
	if err != nil {
		return backend.MemoryUse{}, err
	}
	machine, err := readNumbers(g.root, "proc/meminfo")
	if err != nil {
		return backend.MemoryUse{}, err
	}
	bytes := func(name string) int64 { return int64(machine[name+":"]) << 10 }
	free := bytes("MemAvailable") + zfsCache(g.root)
	total := bytes("MemTotal")
	for dir := path.Dir(g.dir); strings.HasPrefix(dir, "sys/fs/cgroup"); dir = path.Dir(dir) {
		limit := int64(g.number(dir, g.files.limit))
		if limit <= 0 || limit >= bytes("MemTotal") {
			continue
		}
		usedThere, err := g.used(dir)
		if err != nil {
			return backend.MemoryUse{}, err
		}
		free = min(free, max(limit-usedThere, 0))
		total = min(total, limit)
	}
	return backend.MemoryUse{Worker: used + g.swapped(), Free: free + bytes("SwapFree"), Total: total + bytes("SwapTotal")}, nil
}

// zfsCache returns how much of its cache ZFS can give back. The kernel does not count that as available.
func zfsCache(root fs.FS) int64 {
	text, _ := fs.ReadFile(root, "proc/spl/kstat/zfs/arcstats") // none without ZFS
	stats := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) == 3 { // name, type and value
			stats[words[0]], _ = strconv.ParseInt(words[2], 10, 64)
		}
	}
	return max(stats["size"]-stats["c_min"], 0)
}

// used returns the memory of the group or of one above it, without the caches that the kernel can drop.
func (g *memoryGroup) used(dir string) (int64, error) {
	usage, usageErr := readNumbers(g.root, path.Join(dir, g.files.usage))
	stat, statErr := readNumbers(g.root, path.Join(dir, "memory.stat"))
	// A job that touches many files fills the kernel's cache of their names. Cgroup v1 counts
	// that only together with the rest of the kernel's memory, which is mostly far less.
	nameCache := stat["slab_reclaimable"]
	if g.files == v1Files {
		nameCache = g.number(dir, "memory.kmem.usage_in_bytes")
	}
	return max(withoutCaches(usage[""], stat)-int64(nameCache), 0), errors.Join(usageErr, statErr)
}

// swapped returns how much of the group's memory is only in swap. It is zero if the kernel does not count that.
func (g *memoryGroup) swapped() int64 {
	stat, _ := readNumbers(g.root, path.Join(g.dir, "memory.stat")) // used reports any error
	if g.files == v1Files {
		return int64(stat["total_swap"])
	}
	return max(int64(g.number(g.dir, "memory.swap.current"))-int64(stat["swapcached"]), 0)
}

// number reads a file of one number. It returns zero if there is no such file or number.
func (g *memoryGroup) number(dir, name string) uint64 {
	file, _ := readNumbers(g.root, path.Join(dir, name))
	return file[""]
}

// oomKills counts the group's processes that the kernel has killed for memory.
func (g *memoryGroup) oomKills() uint64 {
	events, _ := readNumbers(g.root, path.Join(g.dir, g.files.kills)) // a removed group counts as none
	return events["oom_kill"]
}
