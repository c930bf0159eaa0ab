package pitcrew

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/wrapper"
	"github.com/pitcrew/pitcrew/profile"
)

// Warnings lists what is valid in the config and may not be meant. The config must be valid.
func (c Config) Warnings() []string {
	warnings := overlapWarnings(c.Pools)
	checked := map[string]bool{}
	for _, pool := range c.Pools {
		name := pool.Profile.Spec().Name
		if !checked[name] {
			checked[name] = true
			warnings = append(warnings, slips(pool.Profile)...)
		}
	}
	return slices.Concat(warnings, c.budgetWarnings(), c.wrapperWarnings())
}

// wrapperWarnings names each type that hides the optional abilities of what it wraps.
func (c Config) wrapperWarnings() (warnings []string) {
	const format = "%s wraps a %s and hides its optional abilities, such as %s: give it a method Unwrap() %s, which returns nil if you mean to hide them"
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

// slips warns of what a profile may hold, but seldom means to.
func slips(p profile.Profile) (warnings []string) {
	spec := p.Spec()
	if most := peak(p); most.Max > 0 && most.Hot > most.Max {
		warnings = append(warnings, fmt.Sprintf("profile %s asks for %d hot workers, and its max is %d", spec.Name, most.Hot, most.Max))
	}
	for _, label := range spec.Labels {
		if words := strings.Fields(label); len(words) > 1 && slices.ContainsFunc(words, isDefaultLabel) {
			warnings = append(warnings, fmt.Sprintf("profile %s has %q as one label: if you mean several, write [%s]", spec.Name, label, strings.Join(words, ", ")))
		}
	}
	return warnings
}

// isDefaultLabel reports whether GitHub's runners give themselves a label, and so most workflows name it.
func isDefaultLabel(word string) bool {
	return slices.Contains([]string{"self-hosted", "linux", "macos", "x64", "arm", "arm64"}, strings.ToLower(word))
}
