// Package caches lists and clears the folders that an installation keeps between workers, on
// every Docker engine that it uses. It needs no manager, and is safe beside one.
package caches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// An Installation is whose caches are meant, and where they may be.
type Installation struct {
	owner   string
	engines []assemble.Location
}

// A Filter selects caches. An empty field matches all.
type Filter struct{ Profile, Name string }

// Find returns the installation of a state directory. The config's engines are searched besides those
// that the directory records, as it may have been deleted. The config may be empty.
func Find(env assemble.Environment, stateDir string, file config.File) (Installation, error) {
	owner, err := statedir.Owner(stateDir, instance.Resolve(file.Instance))
	if err != nil {
		return Installation{}, err
	}
	locations, err := assemble.ReadLocations(stateDir)
	if err != nil {
		return Installation{}, fmt.Errorf("find the engines that the manager has used: %w", err)
	}
	for _, p := range file.Profiles {
		if cmp.Or(p.Value.Backend, config.OnDocker) == config.OnDocker {
			locations = append(locations, env.LocationOf(p.Value))
		}
	}
	locations = slices.DeleteFunc(locations, func(l assemble.Location) bool { return l.Kind != config.OnDocker })
	return Installation{owner: owner, engines: assemble.MergeLocations(locations)}, nil
}

// List returns the caches that match. If an engine fails, it returns those of the others with the error.
func (in Installation) List(ctx context.Context, f Filter) ([]docker.KeptCache, error) {
	all := []docker.KeptCache{}
	err := in.eachEngine(func(engine *docker.Backend) error {
		found, err := engine.ListCaches(ctx, in.filter(f))
		all = append(all, found...)
		return err
	})
	return all, err
}

// Clear removes the matching copies that no worker holds. It returns what it did, also with an error.
func (in Installation) Clear(ctx context.Context, f Filter) (removed, inUse []docker.KeptCache, err error) {
	err = in.eachEngine(func(engine *docker.Backend) error {
		gone, held, err := engine.ClearCaches(ctx, in.filter(f))
		removed = append(removed, gone...)
		inUse = append(inUse, held...)
		return err
	})
	return removed, inUse, err
}

func (in Installation) filter(f Filter) docker.CacheFilter {
	return docker.CacheFilter{Owner: in.owner, Profile: f.Profile, Name: f.Name}
}

// eachEngine visits an engine once, even if it is known both as the default one and by its address.
func (in Installation) eachEngine(visit func(*docker.Backend) error) error {
	var faults []error
	seen := map[string]bool{}
	for _, at := range in.engines {
		engine, err := docker.New(docker.Options{Host: at.DockerHost})
		if err != nil {
			faults = append(faults, err)
			continue
		}
		if !seen[engine.Host()] {
			seen[engine.Host()] = true
			faults = append(faults, visit(engine))
		}
		faults = append(faults, engine.Close())
	}
	return errors.Join(faults...)
}
