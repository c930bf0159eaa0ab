package assemble

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/mirror"
)

// mirrorDir returns a Docker profile's MirrorDir.
func (a assembler) mirrorDir(p config.Profile) string {
	stateDir, err := a.env.StateDir(a.doc.StateDir)
	if err != nil || !a.doc.Mirrors(p) {
		return ""
	}
	return mirror.WorkersDir(mirror.Dir(stateDir))
}

// WrapMirrored returns the setup's pools, with a wrapper around each backend that mounts the mirror's folders.
func (s Setup) WrapMirrored(wrap func(backend.Backend) backend.Backend) []pitcrew.Pool {
	pools := slices.Clone(s.Pools)
	for i, pool := range pools {
		if engine, ok := pool.Backend.(*docker.Backend); ok && s.conns.mirrored[engine] {
			pools[i].Backend = wrap(engine)
		}
	}
	return pools
}

// MirrorWarnings names the profiles that ask for the mirror, on a backend that cannot use it.
func (s Setup) MirrorWarnings() (warnings []string) {
	for _, p := range s.Doc.Profiles {
		kind := cmp.Or(p.Value.Backend, config.OnDocker)
		if s.Doc.Mirrors(p.Value) && kind != config.OnDocker {
			warnings = append(warnings, fmt.Sprintf("profile %s: jobs download from GitHub, because the mirror works only with the docker backend, not with %s: "+
				"set `mirror: off` in the profile to hide this warning", p.Name, kind))
		}
	}
	return warnings
}

// RootCAs returns the text of each scope's ca_file, by the scope's URL.
func (s Setup) RootCAs() map[string][]byte {
	all := map[string][]byte{}
	for key, scope := range s.conns.scopes {
		if key.rootCAs != "" {
			all[scope.URL()] = []byte(key.rootCAs)
		}
	}
	return all
}
