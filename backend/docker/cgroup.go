package docker

import (
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"
)

// A cgroup is the folders in which the kernel counts a container's use of resources.
type cgroup struct {
	root fs.FS
	id   string            // the container's
	dirs map[string]string // by controller. The one for cgroup v2 has no name
}

// read reports false for a nil cgroup, and for one that has gone or lacks a controller.
func (g *cgroup) read() (c cgroupCounters, ok bool) {
	if g == nil {
		return c, false
	}
	ok = true
	file := func(controller, name string) map[string]uint64 {
		values, err := readNumbers(g.root, path.Join(g.dirs[controller], name))
		ok = ok && err == nil && g.dirs[controller] != ""
		return values
	}
	c.at = time.Now()
	if g.dirs["memory"] != "" { // cgroup v1
		c.memory = withoutCaches(file("memory", "memory.usage_in_bytes")[""], file("memory", "memory.stat"))
		c.cpu = time.Duration(file("cpuacct", "cpuacct.usage")[""])
		c.throttled = int64(file("cpu", "cpu.stat")["nr_throttled"])
		return c, ok
	}
	cpu := file("", "cpu.stat")
	c.memory = withoutCaches(file("", "memory.current")[""], file("", "memory.stat"))
	c.cpu = time.Duration(cpu["usage_usec"]) * time.Microsecond
	c.throttled = int64(cpu["nr_throttled"])
	return c, ok
}

// readNumbers reads a kernel file that has a name and a number on each line. A file that holds only a number has
// it under the empty name. A value that is not a number reads as zero.
func readNumbers(root fs.FS, name string) (map[string]uint64, error) {
	text, err := fs.ReadFile(root, name)
	values := map[string]uint64{}
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) == 1 {
			words = []string{"", words[0]}
		}
		if len(words) > 1 {
			values[words[0]], _ = strconv.ParseUint(words[1], 10, 64)
		}
	}
	return values, err
}
