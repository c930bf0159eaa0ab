package configcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

func (c Config) profileWarnings() (warnings []string) {
	checked := map[string]bool{}
	for _, pool := range c.Pools {
		name := pool.Profile.Spec().Name
		if !checked[name] {
			checked[name] = true
			warnings = append(warnings, likelyMistakes(pool.Profile)...)
		}
	}
	return warnings
}

// likelyMistakes warns of what a profile may hold, but seldom means to.
func likelyMistakes(p profile.Profile) (warnings []string) {
	spec := p.Spec()
	if most := peak(p); most.Max > 0 && most.Hot > most.Max {
		warnings = append(warnings, fmt.Sprintf("profile %s asks for %d hot workers, but its max is %d", spec.Name, most.Hot, most.Max))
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
