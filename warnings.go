package pitcrew

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

// Warnings lists what is valid in the config and may not be meant. The config must be valid.
func (c Config) Warnings() []string {
	byScope := map[string][]profile.Spec{}
	var warnings []string
	for _, pool := range c.Pools {
		spec, url := pool.Profile.Spec(), pool.Scope.URL()
		for _, other := range byScope[url] {
			if w := overlap(other, spec); w != "" && !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
		}
		byScope[url] = append(byScope[url], spec)
	}
	return warnings
}

// overlap warns if one profile's labels contain the other's. GitHub then
// chooses freely between them for a job that names no profile.
func overlap(a, b profile.Spec) string {
	for _, pair := range [][2]profile.Spec{{a, b}, {b, a}} {
		inner, outer := pair[0], pair[1]
		if serves(outer, []string{inner.Name}) {
			return fmt.Sprintf("profile %s has the label %s, so it can take the jobs of profile %[2]s: remove the label unless that is meant", outer.Name, inner.Name)
		}
		if labels := inner.AllLabels()[1:]; len(labels) > 0 && serves(outer, labels) {
			return fmt.Sprintf("the labels of profile %s contain those of %s, so a job that asks for [%s] may run on either: put the profile's name in runs-on to choose",
				outer.Name, inner.Name, strings.Join(labels, ", "))
		}
	}
	return ""
}

func serves(spec profile.Spec, labels []string) bool {
	for _, label := range labels {
		same := func(have string) bool { return strings.EqualFold(have, label) }
		if !same(spec.Name) && !slices.ContainsFunc(spec.Labels, same) {
			return false
		}
	}
	return true
}
