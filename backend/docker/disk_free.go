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
	// A measurement from inside a container is reused for the short time if the disk is busy or has less than
	// lowDisk free, and otherwise for the long time.
	shortReadingLife = time.Minute
	longReadingLife  = 10 * time.Minute
	lowDisk          = 10 << 30
	measureTimeout   = 20 * time.Second
	// volumePath is where a measuring container has a volume.
	volumePath = "/.pitcrew-volume"
)

// diskState is what this process knows about an engine's disk.
type diskState struct {
	freeCalls sharedCalls[int64]
	sizeCalls sharedCalls[map[string]int64] // of the sizes of all volumes
	local     atomic.Pointer[localRoot]     // nil unless the engine was found on this machine
	image     atomic.Pointer[helperImage]   // nil until an image has been resolved
	last      atomic.Pointer[diskReading]
	inside    atomic.Pointer[freeSpace] // what df printed last
	changed   atomic.Bool               // an image or a worker has come or gone since the last reading
}

// A localRoot is the root folder of a dockerd that sees the same files as this process.
type localRoot struct {
	dir string
	// stillValid reports whether the engine still sees the same files.
	stillValid func() bool
}

func (r *localRoot) free() (int64, error) {
	s, err := r.space()
	return s.least(), err
}

// freeSpace is the free bytes on the disk of an engine's containers and on that of its volumes.
type freeSpace struct{ layers, volumes int64 }

// The disks of an engine that has two.
const (
	layerDisk  = "containers"
	volumeDisk = "volumes"
)

func (s freeSpace) least() int64 { return min(s.layers, s.volumes) }

// fuller names the disk with less room. It returns "" if the two are one disk, or about equally full.
func (s freeSpace) fuller() string {
	const margin = 256 << 20 // they are not read at the same instant
	switch {
	case s.layers < s.volumes-margin:
		return layerDisk
	case s.volumes < s.layers-margin:
		return volumeDisk
	}
	return ""
}

// fullerDisk is [freeSpace.fuller] for the engine. It makes no call to the engine.
func (m *diskState) fullerDisk() string {
	if root := m.local.Load(); root != nil {
		s, _ := root.space() // FreeDisk reports any error
		return s.fuller()
	}
	if s := m.inside.Load(); s != nil {
		return s.fuller()
	}
	return ""
}

// rootWithImage finds the root folder of an engine that is reached through a
// proxy. A worker image's id is unique to the engine that committed it, so a
// folder that holds the image is that engine's. Only root may look.
func rootWithImage(dir, image string) *localRoot {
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

// A diskReading is one measurement from inside a container.
type diskReading struct {
	image helperImage
	at    time.Time
	free  int64
	err   error
}

// isFresh reports whether a reading can be used again.
func (r *diskReading) isFresh(img helperImage, changed bool, now time.Time) bool {
	if r == nil {
		return false
	}
	age := now.Sub(r.at)
	failed := r.err != nil
	switch {
	case failed && r.image.id == "" && img.id != "": // now there is an image to measure in
		return false
	case failed && r.image != img: // this image may work
		return age < shortReadingLife
	case !failed && (changed || r.free < lowDisk):
		return age < shortReadingLife
	}
	return age < longReadingLife
}

// FreeDisk returns the free bytes on the engine's disk. If containers and volumes
// are on two disks, it returns the smaller number. For an engine on this
// machine it asks the kernel. For any other it runs df in a container of the
// image that was resolved last, and repeats that answer for one to ten minutes.
func (b *Backend) FreeDisk(ctx context.Context) (int64, error) {
	return b.engine.disk.freeCalls.do(ctx, "", func() (int64, error) { return b.engine.freeDisk(ctx, false) })
}

// FreeDiskNow is FreeDisk, but repeats no answer, and shares no measurement that has already begun.
func (b *Backend) FreeDiskNow(ctx context.Context) (int64, error) {
	return b.engine.freeDisk(ctx, true)
}

func (e *engine) freeDisk(ctx context.Context, fresh bool) (int64, error) {
	m := &e.disk
	if root := m.local.Load(); root != nil && root.stillValid() {
		return root.free()
	}
	var img helperImage
	if resolved := m.image.Load(); resolved != nil {
		img = *resolved
	}
	last := m.last.Load()
	if !fresh && last.isFresh(img, m.changed.Load(), time.Now()) {
		return last.free, last.err
	}
	info, err := e.fetchInfo(ctx)
	if err != nil {
		return 0, err
	}
	root := cmp.Or(findLocalRoot(ctx, e.host, info), rootWithImage(info.rootDir, img.id))
	m.local.Store(root)
	if root != nil {
		m.last.Store(nil)
		return root.free()
	}
	m.changed.Store(false)
	free, err := e.measureInside(ctx, img)
	if isDiskFull(err) {
		free = 0
		err = nil
	}
	if err != nil {
		err = e.explain("measure the engine's disk", err)
	}
	if ctx.Err() == nil {
		m.last.Store(&diskReading{img, time.Now(), free, err})
	}
	return free, err
}

// isDiskFull reports whether the engine could not make a container for lack of room. Its API has no code for that.
func isDiskFull(err error) bool {
	return err != nil && strings.Contains(err.Error(), "no space left on device")
}

func (e *engine) measureInside(ctx context.Context, img helperImage) (int64, error) {
	if img.id == "" {
		return 0, errors.New("the engine is not on this machine, and there is no image yet to run df in")
	}
	// The container would keep Prune from removing its image.
	if err := e.pruning.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer e.pruning.Release(1)
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	table, err := e.runHelper(ctx, img, helperCommand{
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
	e.disk.inside.Store(&s)
	return s.least(), nil
}

// parseFree reads the output of df -Pk for a container's root and a volume.
// After the heading, each line ends in the free KiB, a percentage and a path.
func parseFree(table string) (freeSpace, error) {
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
		return freeSpace{}, fmt.Errorf("the image's df printed %.200q", table)
	}
	return freeSpace{layers: free[0], volumes: free[1]}, nil
}
