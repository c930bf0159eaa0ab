package docker

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"sync"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/backend"
)

var _ backend.UsageMeter = (*Backend)(nil)

// Host returns the engine's address.
func (b *Backend) Host() string { return b.engine.host }

// A writeLocation is one place in which a worker's writes end up.
type writeLocation struct {
	// dir is its folder on the engine's host. Empty means that the engine does not say.
	dir string
	// layerOf is a container's id, for its writable layer. volume is a volume's name. A log has neither.
	layerOf, volume string
	// disk is layerDisk or volumeDisk.
	disk string
}

// DiskUse adds up the writable layers, volumes and logs of a worker and its sidecar.
// Of a cache it counts what the worker has added. It runs du in a container of the worker's
// image. If that fails, as it does on a full disk, it goes by the engine's own slower report.
// Neither way counts a file that was deleted while it is open.
func (b *Backend) DiskUse(ctx context.Context, name string) (backend.DiskUse, error) {
	e := b.engine
	w, err := e.findWorker(ctx, name)
	if err != nil {
		return backend.DiskUse{}, err
	}
	locations, image, err := e.writeLocations(ctx, w)
	if err != nil {
		return backend.DiskUse{}, err
	}
	sizes, duErr := e.runDU(ctx, helperImage{w.owner, image}, locations)
	volumes := sync.OnceValues(func() (map[string]int64, error) { return e.volumeSizes(ctx) })
	use := backend.DiskUse{Disk: e.disk.fullerDisk()}
	for _, s := range locations {
		size, measured := sizes[s]
		if !measured {
			size, err = e.reportedSize(ctx, s, volumes)
		}
		if err != nil {
			return backend.DiskUse{}, e.explainWorker("measure the files of", name, errors.Join(duErr, err))
		}
		use = s.addTo(use, e.bytesAdded(w, s, size))
	}
	return use, nil
}

func (s writeLocation) addTo(use backend.DiskUse, bytes int64) backend.DiskUse {
	use.Written += bytes
	if use.Disk != "" && use.Disk != s.disk {
		use.Elsewhere += bytes
	}
	return use
}

// writeLocations returns where a worker writes, and its image.
func (e *engine) writeLocations(ctx context.Context, w *worker) (locations []writeLocation, image string, err error) {
	parts, err := e.containersOf(ctx, w)
	if err != nil {
		return nil, "", err
	}
	for _, part := range parts {
		found, err := e.api.ContainerInspect(ctx, part.id)
		if err != nil {
			return nil, "", e.explainWorker("inspect", part.name, err)
		}
		if part == w {
			image = found.Image
		}
		layer := writeLocation{dir: found.GraphDriver.Data["UpperDir"], layerOf: part.id, disk: layerDisk}
		locations = append(locations, layer)
		logDisk := layerDisk
		if layer.dir == "" { // containerd keeps the layers, and the engine the logs and volumes
			logDisk = volumeDisk
		}
		if found.LogPath != "" {
			locations = append(locations, writeLocation{dir: path.Dir(found.LogPath), disk: logDisk})
		}
		for _, m := range found.Mounts {
			s := writeLocation{dir: m.Source, volume: m.Name, disk: volumeDisk}
			if m.Type == mount.TypeVolume && !slices.Contains(locations, s) { // a sidecar shares the runner's
				locations = append(locations, s)
			}
		}
	}
	return locations, image, nil
}

// runDU measures the locations whose folders are known. It counts blocks, while the engine would also count the
// holes in a sparse file. It mounts each volume by its folder, as a volume that is mounted by name could not be
// removed with its worker.
func (e *engine) runDU(ctx context.Context, img helperImage, locations []writeLocation) (map[writeLocation]int64, error) {
	cmd := duCommand()
	targets := map[writeLocation]string{}
	for i, s := range locations {
		if s.dir == "" {
			continue
		}
		targets[s] = path.Join(markerDir, "store-"+strconv.Itoa(i))
		cmd.addFolder(mount.Mount{
			Type: mount.TypeBind, Source: s.dir, Target: targets[s], ReadOnly: true, BindOptions: &mount.BindOptions{NonRecursive: true},
		})
	}
	sizes := map[writeLocation]int64{}
	table, err := e.runHelper(ctx, img, cmd)
	if err != nil {
		return sizes, err
	}
	for s, target := range targets {
		size, err := parseDU(table, target)
		if err != nil {
			return sizes, err
		}
		sizes[s] = size
	}
	return sizes, nil
}

// reportedSize asks the engine for a location's size, which works on a full disk. The engine does not report on
// logs.
func (e *engine) reportedSize(ctx context.Context, s writeLocation, volumes func() (map[string]int64, error)) (int64, error) {
	switch {
	case s.layerOf != "":
		found, _, err := e.api.ContainerInspectWithRaw(ctx, s.layerOf, true)
		if err != nil || found.SizeRw == nil {
			return 0, err
		}
		return max(*found.SizeRw, 0), nil
	case s.volume != "":
		sizes, err := volumes()
		return sizes[s.volume], err
	}
	return 0, nil
}

// volumeSizes has the engine walk every volume that it has. Docker 20.10 refuses two such calls at once.
func (e *engine) volumeSizes(ctx context.Context) (map[string]int64, error) {
	return e.disk.sizeCalls.do(ctx, "", func() (map[string]int64, error) {
		report, err := e.api.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.VolumeObject}})
		sizes := map[string]int64{}
		for _, v := range report.Volumes {
			if v.UsageData != nil {
				sizes[v.Name] = max(v.UsageData.Size, 0) // -1 is unknown
			}
		}
		return sizes, err
	})
}

// bytesAdded returns how much of a location's size the worker wrote.
func (e *engine) bytesAdded(w *worker, s writeLocation, size int64) int64 {
	if _, isCopy := w.reserved.Copies[s.volume]; !isCopy {
		return size
	}
	return max(size-e.caches.sizeBeforeWorker(s.volume, size), 0)
}
