package config

import (
	"fmt"
	"slices"
	"strings"
)

// Extensions are what a program that embeds the daemon adds to its config. The zero value adds nothing.
type Extensions struct {
	// Backends are the names that a profile's backend key may give, besides PitCrew's own.
	Backends []Backend
	// Profiles are the names of the profiles that the program serves besides the file's.
	Profiles []string
	// UsesTopScopes means that one of those is served at the scopes of the top-level github key.
	UsesTopScopes bool
	// ServesConsole means that the program serves the console and the metrics, in place of the listen key.
	ServesConsole bool
}

// checkBackendName refuses a backend that neither PitCrew nor the program has.
func (d *Document) checkBackendName(key string, name Backend) {
	known := slices.Concat(BuiltInBackends(), d.extensions.Backends)
	if name == "" || slices.Contains(known, name) {
		return
	}
	var names []string
	for _, each := range known {
		names = append(names, string(each))
	}
	last := len(names) - 1
	d.Refuse(key, fmt.Sprintf("is %s, which is not a backend: use %s or %s", quote(string(name)), strings.Join(names[:last], ", "), names[last]))
}

// checkExtensions refuses the keys that conflict with what the program adds.
func (d *Document) checkExtensions() {
	for _, p := range d.Profiles {
		if slices.ContainsFunc(d.extensions.Profiles, func(name string) bool { return strings.EqualFold(name, p.Name) }) {
			d.Refuse(ProfileKey(p.Name), "has the name of a profile that this program adds itself: rename it")
		}
	}
	if d.extensions.ServesConsole && d.Listen != "" {
		d.Refuse("listen", "has no effect, as this program serves the console and the metrics itself: remove it")
	}
}
