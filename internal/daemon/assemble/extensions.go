package assemble

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/profile"
)

// Extensions are the parts that a program adds to its config file. The zero value adds none.
type Extensions struct {
	// Backends are for the profiles that name them.
	Backends map[string]backend.Backend
	// Pools are served besides the file's. One with no Scope is served at each
	// top-level scope, and one with no Backend on the default Docker engine.
	Pools []pitcrew.Pool
}

// Validate reports the faults of the parts. They are the program's, so no line of the file is named.
func (x Extensions) Validate() error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(x.Backends)) {
		switch {
		case name == "" || name != strings.ToLower(name):
			faults = append(faults, fmt.Errorf("the backend %q needs a name in lower case", name))
		case slices.Contains(config.BuiltInBackends(), config.Backend(name)):
			faults = append(faults, fmt.Errorf("the backend %q has the same name as a built-in backend: rename it", name))
		case x.Backends[name] == nil || !reflect.ValueOf(x.Backends[name]).Comparable():
			faults = append(faults, fmt.Errorf("the backend %q is nil or cannot be compared: pass a pointer", name))
		}
	}
	for i, pool := range x.Pools {
		if pool.Profile == nil {
			faults = append(faults, fmt.Errorf("pool %d has no Profile", i))
			continue
		}
		if !reflect.ValueOf(&pool.Backend).Elem().Comparable() || !reflect.ValueOf(&pool.Scope).Elem().Comparable() {
			faults = append(faults, fmt.Errorf("pool %d has a Backend or a Scope that cannot be compared: pass a pointer", i))
		}
		faults = append(faults, profile.Validate(pool.Profile, time.Now()))
	}
	return errors.Join(faults...)
}

// ForConfig returns what the config's reader must know of valid parts.
func (x Extensions) ForConfig() config.Extensions {
	var c config.Extensions
	for _, name := range slices.Sorted(maps.Keys(x.Backends)) {
		c.Backends = append(c.Backends, config.Backend(name))
	}
	for _, pool := range x.Pools {
		c.Profiles = append(c.Profiles, pool.Profile.Spec().Name)
		if pool.Scope == nil {
			c.UsesTopScopes = true
		}
	}
	return c
}

// addExtensions adds the program's pools to a setup. It serves those that have no scope at the given sites.
func (a assembler) addExtensions(s *Setup, sites []config.Site) {
	x := a.env.Extensions
	// A backend that no profile names any more may still have workers.
	for _, name := range slices.Sorted(maps.Keys(x.Backends)) {
		s.FormerBackends = append(s.FormerBackends, x.Backends[name])
	}
	for _, pool := range x.Pools {
		pool.Profile = &readProfile{pool.Profile, pool.Profile.Spec()}
		if pool.Backend == nil {
			pool.Backend = a.backend(pool.Profile.Spec().Name, config.Profile{})
			s.Locations = MergeLocations(s.Locations, []Location{a.env.LocationOf(config.Profile{})})
		}
		if pool.Scope != nil {
			s.Pools = append(s.Pools, pool)
			continue
		}
		for _, site := range sites {
			pool.Scope = a.scope(site)
			s.Pools = append(s.Pools, pool)
		}
	}
}

// A readProfile keeps the spec that a program's profile had when a setup was made, so that a reload can tell what has changed.
type readProfile struct {
	profile.Profile
	spec profile.Spec
}

func (p *readProfile) Spec() profile.Spec      { return p.spec }
func (p *readProfile) Unwrap() profile.Profile { return p.Profile }
