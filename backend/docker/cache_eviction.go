package docker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/volume"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// trimCaches brings the caches of a removed worker within their size limits. Unless now is set, it leaves that to
// the next worker that uses them.
func (e *engine) trimCaches(ctx context.Context, w *worker, now bool) error {
	for name := range w.reserved.Copies {
		e.caches.update(name, func(c *cacheCopy) {
			c.measured = false
			c.unused = false
		})
	}
	if !now || len(w.reserved.Copies) == 0 {
		return nil
	}
	if err := e.trimming.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.trimming.Release(1)
	volumes, err := e.listCopies(ctx, dockerhost.OwnerLabel+"="+w.owner)
	if err != nil {
		return err
	}
	limits := map[string]int64{}
	sets := map[string][]*volume.Volume{}
	for name, limit := range w.reserved.Copies {
		limits[setOf(name)] = limit
	}
	volumes = slices.DeleteFunc(volumes, func(v *volume.Volume) bool { return limits[setOf(v.Name)] == 0 })
	for _, v := range volumes {
		sets[setOf(v.Name)] = append(sets[setOf(v.Name)], v)
	}
	faults := []error{e.measureCopies(ctx, helperImage{w.owner, w.reserved.Image}, e.caches.warmestFirst(volumes))}
	for set, members := range sets {
		for _, name := range overLimit(e.caches.warmestFirst(members), limits[set]) {
			e.caches.evict(name)
			faults = append(faults, e.removeCopy(ctx, name))
		}
	}
	return errors.Join(faults...)
}

// measureCopies runs du on the copies whose size is not known. The engine's own
// report would walk every volume that it has, and on 20.10 every container too.
func (e *engine) measureCopies(ctx context.Context, img helperImage, copies []cacheCopy) error {
	cmd := duCommand()
	for _, c := range copies {
		if !c.measured && !c.evicted {
			cmd.addVolume(c.name, c.labels, true)
		}
	}
	if len(cmd.mounts) == 0 {
		return nil
	}
	table, err := e.runHelper(ctx, img, cmd)
	if cerrdefs.IsNotFound(err) {
		return nil // the image has been replaced, and a worker of the new one will measure
	}
	if err != nil {
		return fmt.Errorf("run du, which the image must have: %w", err)
	}
	for _, m := range cmd.mounts {
		size, err := parseDU(table, m.Target)
		if err != nil {
			return err
		}
		e.caches.update(m.Source, func(c *cacheCopy) {
			c.size = size
			c.measured = true
		})
	}
	return nil
}

var _ backend.CacheDropper = (*Backend)(nil)

// DropCaches removes copies of caches that no worker has, of any of the owner's profiles, the coldest first.
func (b *Backend) DropCaches(ctx context.Context, req backend.DropRequest) (freed int64, err error) {
	e := b.engine
	if err := e.trimming.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer e.trimming.Release(1)
	unused, err := e.unusedCopies(ctx, req.Owner)
	if err != nil || len(unused) == 0 {
		return 0, err
	}
	free, err := e.freeDisk(ctx, true)
	if err != nil {
		return 0, err
	}
	for _, c := range slices.Backward(unused) {
		if free >= req.Free {
			break
		}
		e.caches.evict(c.name)
		if err := e.removeCopy(ctx, c.name); err != nil {
			return freed, err
		}
		before := free
		free, err = e.freeDisk(ctx, true)
		if err != nil {
			return freed, err
		}
		freed += max(c.size, free-before) // the size may be unknown, and others may be writing
	}
	return freed, nil
}

// unusedCopies returns an owner's copies that no worker has, warmest first.
func (e *engine) unusedCopies(ctx context.Context, owner string) ([]cacheCopy, error) {
	if _, err := e.cachedInfo(ctx); err != nil {
		return nil, err
	}
	volumes, err := e.listCopies(ctx, dockerhost.OwnerLabel+"="+owner)
	if err != nil || len(volumes) == 0 {
		return nil, err
	}
	taken, err := e.takenNames(ctx, "")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(e.caches.warmestFirst(volumes), func(c cacheCopy) bool { return taken[c.name] }), nil
}

// removeCopy removes a copy, unless a container mounts it.
func (e *engine) removeCopy(ctx context.Context, name string) error {
	err := e.api.VolumeRemove(ctx, name, false)
	switch {
	case cerrdefs.IsConflict(err):
		return nil
	case err != nil && !cerrdefs.IsNotFound(err):
		return e.explain("remove the volume "+name, err)
	}
	e.caches.forget(name)
	return nil
}

// pruneCaches removes the copies of each cache that no image in Keep uses.
func (e *engine) pruneCaches(ctx context.Context, req backend.PruneRequest, own []image.Summary) error {
	var wanted []string
	for _, id := range req.Keep {
		i := slices.IndexFunc(own, func(i image.Summary) bool { return i.ID == id })
		if i < 0 {
			return nil // its caches are unknown, so keep them all
		}
		wanted = append(wanted, layoutIn(own[i].Labels).Caches...)
	}
	volumes, err := e.volumeListings.do(ctx, req.Owner, func() ([]*volume.Volume, error) { return e.listCopies(ctx, dockerhost.OwnerLabel+"="+req.Owner) })
	surplus := slices.DeleteFunc(slices.Clone(volumes), func(v *volume.Volume) bool {
		ofAnotherProfile := req.Profile != "" && v.Labels[dockerhost.ProfileLabel] != req.Profile
		return ofAnotherProfile || slices.Contains(wanted, v.Labels[cacheLabel])
	})
	if len(surplus) == 0 {
		return err
	}
	if err := e.trimming.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.trimming.Release(1)
	for _, v := range surplus {
		err = errors.Join(err, e.removeCopy(ctx, v.Name))
	}
	return err
}
