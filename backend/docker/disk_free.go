package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/mount"
)

const (
	// A measurement from inside a container stands for the shorter time if
	// the disk is in use or tight, and otherwise for the longer.
	shortDiskRest  = time.Minute
	longDiskRest   = 10 * time.Minute
	tightDisk      = 10 << 30
	measureTimeout = 20 * time.Second
	// volumePath is where a measuring container has a volume.
	volumePath = "/.pitcrew-volume"
)

// A meter is what is known of an engine's disk.
type meter struct {
	looks   flights[int64]
	reports flights[map[string]int64] // of the sizes of all volumes
	local   atomic.Pointer[localRoot] // nil unless the engine was found on this machine
	gauge   atomic.Pointer[gauge]     // nil until an image has been resolved
	last    atomic.Pointer[reading]
	inside  atomic.Pointer[space] // what df printed last
	stirred atomic.Bool           // an image or a worker has come or gone since the last reading
}

// A localRoot is the root folder of a dockerd that sees the same files as this process.
type localRoot struct {
	dir string
	// holds reports whether what showed that is still so.
	holds func() bool
}

func (r *localRoot) free() (int64, error) {
	s, err := r.space()
	return s.least(), err
}

// A space is the free bytes under an engine's containers and under its volumes.
type space struct{ layers, volumes int64 }

// The disks of an engine that has two.
const (
	layerDisk  = "containers"
	volumeDisk = "volumes"
)

func (s space) least() int64 { return min(s.layers, s.volumes) }

// fuller returns "" if the two are one disk, or about as full.
func (s space) fuller() string {
	const margin = 256 << 20 // they are not read at the same instant
	switch {
	case s.layers < s.volumes-margin:
		return layerDisk
	case s.volumes < s.layers-margin:
		return volumeDisk
	}
	return ""
}

// fullerDisk is [space.fuller] for the engine, with no call to it.
func (m *meter) fullerDisk() string {
	if root := m.local.Load(); root != nil {
		s, _ := root.space() // FreeDisk reports any error
		return s.fuller()
	}
	if s := m.inside.Load(); s != nil {
		return s.fuller()
	}
	return ""
}

// rootHolding finds the root folder of an engine that is reached through a
// proxy. A worker image's id is unique to the engine that committed it, so a
// folder that holds the image is that engine's. Only root may look.
func rootHolding(dir, image string) *localRoot {
	id, isID := strings.CutPrefix(image, "sha256:")
	if dir == "" || !isID {
		return nil
	}
	records, _ := fs.Glob(os.DirFS(dir), "image/*/imagedb/content/sha256/"+id) // an id is a valid pattern
	if len(records) == 0 {
		return nil
	}
	return &localRoot{dir, func() bool {
		_, err := os.Stat(filepath.Join(dir, records[0]))
		return err == nil
	}}
}

// A reading is one measurement from inside a container.
type reading struct {
	gauge gauge
	at    time.Time
	free  int64
	err   error
}

// stands reports whether a reading is still good enough.
func (r *reading) stands(g gauge, stirred bool, now time.Time) bool {
	if r == nil {
		return false
	}
	age := now.Sub(r.at)
	failed := r.err != nil
	switch {
	case failed && r.gauge.image == "" && g.image != "": // now there is an image to measure in
		return false
	case failed && r.gauge != g: // this image may work
		return age < shortDiskRest
	case !failed && (stirred || r.free < tightDisk):
		return age < shortDiskRest
	}
	return age < longDiskRest
}

// FreeDisk returns the free bytes on the engine's disk. If containers and volumes
// are on two disks, it returns the smaller number. For an engine on this
// machine it asks the kernel. For any other it runs df in a container of the
// image that was resolved last, and repeats that answer for one to ten minutes.
func (b *Backend) FreeDisk(ctx context.Context) (int64, error) {
	return b.engine.meter.looks.do(ctx, "", func() (int64, error) { return b.engine.freeDisk(ctx, false) })
}

// FreeDiskNow is FreeDisk, but repeats no answer, and shares no measurement that has already begun.
func (b *Backend) FreeDiskNow(ctx context.Context) (int64, error) {
	return b.engine.freeDisk(ctx, true)
}

func (e *engine) freeDisk(ctx context.Context, fresh bool) (int64, error) {
	m := &e.meter
	if root := m.local.Load(); root != nil && root.holds() {
		return root.free()
	}
	var g gauge
	if resolved := m.gauge.Load(); resolved != nil {
		g = *resolved
	}
	last := m.last.Load()
	if !fresh && last.stands(g, m.stirred.Load(), time.Now()) {
		return last.free, last.err
	}
	can, err := e.probe(ctx)
	if err != nil {
		return 0, err
	}
	root := cmp.Or(findLocalRoot(ctx, e.host, can), rootHolding(can.rootDir, g.image))
	m.local.Store(root)
	if root != nil {
		m.last.Store(nil)
		return root.free()
	}
	m.stirred.Store(false)
	free, err := e.measureInside(ctx, g)
	if isDiskFull(err) {
		free = 0
		err = nil
	}
	if err != nil {
		err = e.explain("measure the engine's disk", err)
	}
	if ctx.Err() == nil {
		m.last.Store(&reading{g, time.Now(), free, err})
	}
	return free, err
}

// isDiskFull reports whether the engine could not make a container for lack of room. Its API has no code for that.
func isDiskFull(err error) bool {
	return err != nil && strings.Contains(err.Error(), "no space left on device")
}

func (e *engine) measureInside(ctx context.Context, g gauge) (int64, error) {
	if g.image == "" {
		return 0, errors.New("the engine is not on this machine, and no image has been resolved to run df in")
	}
	// The container would keep Prune from removing its image.
	if err := e.pruning.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer e.pruning.Release(1)
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	table, err := e.ask(ctx, g, question{
		command: []string{"df", "-Pk", "/", volumePath},
		user:    "65534:65534",
		mounts:  []mount.Mount{{Type: mount.TypeVolume, Target: volumePath}},
	})
	if err != nil {
		return 0, err
	}
	s, err := parseFree(table)
	if err != nil {
		return 0, err
	}
	e.meter.inside.Store(&s)
	return s.least(), nil
}

// parseFree reads the output of df -Pk for a container's root and a volume.
// After the heading, each line ends in the free KiB, a percentage and a path.
func parseFree(table string) (space, error) {
	var free []int64
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		kib, err := strconv.ParseUint(fields[len(fields)-3], 10, 53)
		if err == nil {
			free = append(free, int64(kib)<<10)
		}
	}
	if len(free) != 2 {
		return space{}, fmt.Errorf("the image's df printed %.200q", table)
	}
	return space{layers: free[0], volumes: free[1]}, nil
}
