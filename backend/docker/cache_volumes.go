package docker

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

const (
	defaultCacheSize = 10 << 30
	// The names of the sidecar's caches. A user's cache cannot have a colon in its name.
	rootLayersCache     = "docker:layers"
	rootlessLayersCache = "docker:rootless-layers"
)

var cacheName = regexp.MustCompile(`^[\w.-]{1,40}$`)

func (p *problems) caches(opts Options) []Cache {
	var caches []Cache
	for _, c := range opts.Caches {
		p.refuseIf(!cacheName.MatchString(c.Name), "caches", c.Name, "name a cache with up to 40 letters, digits, dots, dashes and underscores")
		p.refuseIf(slices.ContainsFunc(caches, func(other Cache) bool { return other.Name == c.Name }), "caches", c.Name, "it is listed twice: remove one")
		p.refuseIf(c.MaxSize < 0, "caches."+c.Name+".max_size", c.MaxSize, "use a size such as 10GiB")
		if c.Path != "" {
			c.Path = path.Clean(c.Path)
		} else if c.Name == ToolCache {
			c.Path = toolCacheDir
		}
		c.MaxSize = cmp.Or(c.MaxSize, defaultCacheSize)
		caches = append(caches, c)
	}
	if opts.DockerInJobs && opts.Sidecar.Cache > 0 {
		caches = append(caches, daemonModeOf(opts).layers(opts.Sidecar.Cache))
	}
	return caches
}

func (c Cache) belongsToSidecar() bool {
	return c.Name == rootLayersCache || c.Name == rootlessLayersCache
}

// mount returns the mount of the cache's first free copy. A copy is one of the cache's volumes. If none is free it
// names a new volume, which the engine creates with the container.
func (c Cache) mount(req backend.Request, l imageLayout, copies []string, taken map[string]bool) mount.Mount {
	set := "pitcrew-cache-" + digest(labelFormat, req.Owner, req.Spec.Name, req.Scope, c.Name)[:32]
	name := set + "-" + randomName()
	if i := slices.IndexFunc(copies, func(name string) bool { return setOf(name) == set && !taken[name] }); i >= 0 {
		name = copies[i]
	}
	labels := dockerhost.PoolLabels(labelFormat, req)
	labels[cacheLabel] = c.Name
	labels[cacheSetLabel] = set
	labels[cacheUserLabel] = l.user()
	return mount.Mount{Type: mount.TypeVolume, Source: name, Target: l.expand(c.Path), VolumeOptions: &mount.VolumeOptions{Labels: labels}}
}

// setOf returns the part of a copy's name that it shares with the other copies of its cache.
func setOf(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }

// usableCopies returns the copies that a worker could write to, warmest first.
func (e *engine) usableCopies(ctx context.Context, req backend.Request, l imageLayout) ([]string, error) {
	volumes, err := e.listCopies(ctx, dockerhost.OwnerLabel+"="+req.Owner, dockerhost.ProfileLabel+"="+req.Spec.Name, cacheUserLabel+"="+l.user())
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range e.caches.warmestFirst(volumes) {
		if !c.evicted {
			names = append(names, c.name)
		}
	}
	return names, nil
}

// listCopies lists the volumes of caches that have all the labels.
func (e *engine) listCopies(ctx context.Context, labels ...string) ([]*volume.Volume, error) {
	args := filters.NewArgs(filters.Arg("label", cacheLabel))
	for _, label := range labels {
		args.Add("label", label)
	}
	listing, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: args})
	if err != nil {
		return nil, e.explain("list caches", err)
	}
	return listing.Volumes, nil
}
