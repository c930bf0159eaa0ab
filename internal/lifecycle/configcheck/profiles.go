package configcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

func (c Config) profileWarnings() (warnings []string) {
	var profiles []profile.Profile
	scopes := map[string]int{}
	for _, pool := range c.Pools {
		name := pool.Profile.Spec().Name
		if scopes[name] == 0 {
			profiles = append(profiles, pool.Profile)
		}
		scopes[name]++
	}
	for _, p := range profiles {
		warnings = append(warnings, likelyMistakes(p, scopes[p.Spec().Name])...)
	}
	return warnings
}

// likelyMistakes warns of what a profile may hold, but seldom means to.
func likelyMistakes(p profile.Profile, scopes int) (warnings []string) {
	spec, week := p.Spec(), comingWeek(p)
	if most := peak(week); most.Max > 0 && most.Hot > most.Max {
		warnings = append(warnings, fmt.Sprintf("profile %s asks for %d hot workers, but its max is %d", spec.Name, most.Hot, most.Max))
	}
	hotFillsMax := func(c profile.Capacity) bool { return c.Stopped > 0 && c.Max > 0 && c.Hot*scopes >= c.Max }
	if i := slices.IndexFunc(week, hotFillsMax); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("profile %s cannot prepare its stopped workers, because its hot workers fill its max of %d: raise max, or lower hot",
			spec.Name, week[i].Max))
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
