package docker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"
	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/volume"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// A CacheFilter selects caches of one installation.
type CacheFilter struct {
	// Owner is the installation's id. It is required.
	Owner string
	// Profile and Name must match whole, unless they are empty.
	Profile, Name string
}

// A KeptCache is the copies that an engine has of one pool's cache.
type KeptCache struct {
	Profile string `json:"profile"`
	Scope   string `json:"scope"`
	// Name is that of its [Cache]. The sidecar's is docker:rootless-layers, or docker:layers if it is privileged.
	Name   string `json:"name"`
	Copies int    `json:"copies"`
	// InUse counts the copies that a worker holds, also one that is hot or stopped.
	InUse int `json:"in_use"`
	// Size is the bytes of all the copies. Nil means that the engine did not say.
	Size *int64 `json:"size"`
}

// ListCaches returns the caches that match, by profile, scope and name. The engine walks
// all its volumes to measure them, which can take a while.
func (b *Backend) ListCaches(ctx context.Context, f CacheFilter) ([]KeptCache, error) {
	copies, err := b.engine.describeCopies(ctx, f)
	return groupCopies(copies), err
}

// ClearCaches removes the matching copies that no worker holds, and returns what it removed and what
// is in use. It is safe beside a manager in another process: a worker that has just chosen a copy gets a new one.
func (b *Backend) ClearCaches(ctx context.Context, f CacheFilter) (removed, inUse []KeptCache, err error) {
	e := b.engine
	if err := e.trimming.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer e.trimming.Release(1)
	copies, err := e.describeCopies(ctx, f)
	var gone, held []describedCopy
	for _, c := range copies {
		if c.inUse {
			held = append(held, c)
			continue
		}
		failed := e.api.VolumeRemove(ctx, c.Name, false)
		switch {
		case cerrdefs.IsConflict(failed): // a container has mounted it since
			c.inUse = true
			held = append(held, c)
		case failed == nil || cerrdefs.IsNotFound(failed):
			e.caches.forget(c.Name)
			gone = append(gone, c)
		default:
			err = errors.Join(err, e.explain("remove the volume "+c.Name, failed))
		}
	}
	return groupCopies(gone), groupCopies(held), err
}

type describedCopy struct {
	*volume.Volume
	inUse bool
	size  *int64
}

func (e *engine) describeCopies(ctx context.Context, f CacheFilter) ([]describedCopy, error) {
	if f.Owner == "" {
		return nil, errors.New("list caches: the filter has no Owner")
	}
	volumes, err := e.listCopies(ctx, dockerhost.OwnerLabel+"="+f.Owner)
	if err != nil {
		return nil, err
	}
	volumes = slices.DeleteFunc(volumes, func(v *volume.Volume) bool { return !f.matches(v.Labels) })
	if len(volumes) == 0 {
		return nil, nil
	}
	sizes := e.awaitVolumeSizes(ctx)
	// After the sizes, which are slow, so that it is fresh.
	taken, err := e.takenNames(ctx, "")
	if err != nil {
		return nil, err
	}
	copies := make([]describedCopy, len(volumes))
	for i, v := range volumes {
		copies[i] = describedCopy{Volume: v, inUse: taken[v.Name]}
		if size, known := sizes[v.Name]; known {
			copies[i].size = &size
		}
	}
	return copies, nil
}

func (f CacheFilter) matches(labels map[string]string) bool {
	return (f.Profile == "" || f.Profile == labels[dockerhost.ProfileLabel]) && (f.Name == "" || f.Name == labels[cacheLabel])
}

// awaitVolumeSizes tries for a while, as Docker 20.10 refuses while it measures for somebody else. It returns nil if it fails.
func (e *engine) awaitVolumeSizes(ctx context.Context) map[string]int64 {
	retry := backoff.WithContext(backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(10*time.Second)), ctx)
	sizes, err := backoff.RetryWithData(func() (map[string]int64, error) {
		sizes, err := e.volumeSizes(ctx)
		if cerrdefs.IsPermissionDenied(err) { // as by a proxy in front of the socket
			err = backoff.Permanent(err)
		}
		return sizes, err
	}, retry)
	if err != nil {
		return nil
	}
	return sizes
}

// groupCopies sums up the copies of each cache, in order of profile, scope and name.
func groupCopies(copies []describedCopy) []KeptCache {
	var caches []KeptCache
	for _, c := range copies {
		of := KeptCache{Profile: c.Labels[dockerhost.ProfileLabel], Scope: c.Labels[dockerhost.ScopeLabel], Name: c.Labels[cacheLabel], Size: new(int64)}
		i, found := slices.BinarySearchFunc(caches, of, compareCaches)
		if !found {
			caches = slices.Insert(caches, i, of)
		}
		caches[i].add(c)
	}
	return caches
}

func compareCaches(a, b KeptCache) int {
	return cmp.Or(cmp.Compare(a.Profile, b.Profile), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name))
}

func (k *KeptCache) add(c describedCopy) {
	k.Copies++
	if c.inUse {
		k.InUse++
	}
	if k.Size == nil || c.size == nil {
		k.Size = nil
		return
	}
	*k.Size += *c.size
}
