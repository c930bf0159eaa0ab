package configcheck

import (
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/wrapper"
)

// wrapperWarnings names each type that hides the optional abilities of what it wraps.
func (c Config) wrapperWarnings() (warnings []string) {
	const format = "%s wraps a %s and may hide its optional abilities, such as %s: give it a method Unwrap() %s, which returns nil if you mean to hide them"
	backends := slices.Clone(c.FormerBackends)
	for _, pool := range c.Pools {
		backends = append(backends, pool.Backend)
		if name := wrapper.MissingUnwrap(pool.Scope); name != "" {
			warnings = append(warnings, fmt.Sprintf(format, name, "scope", "verifying a credential", "github.Scope"))
		}
	}
	for _, b := range backends {
		if name := wrapper.MissingUnwrap(b); name != "" {
			warnings = append(warnings, fmt.Sprintf(format, name, "backend", "watching the host's disk and memory", "backend.Backend"))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// unwrapHint continues a fault about an ability that b lacks, if a wrapper may be the cause.
func unwrapHint(b backend.Backend) string {
	name := wrapper.MissingUnwrap(b)
	if name == "" {
		return ""
	}
	return ": if the backend that " + name + " wraps can, give the wrapper a method Unwrap() backend.Backend"
}
