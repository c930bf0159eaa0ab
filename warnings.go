package pitcrew

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

// Warnings lists what is valid in the config and may not be meant. The config must be valid.
func (c Config) Warnings() []string {
	servers := map[scopedLabel][]profile.Spec{}
	for _, pool := range c.Pools {
		spec := pool.Profile.Spec()
		for _, label := range spec.AllLabels() {
			key := scopedLabel{pool.Scope.URL(), strings.ToLower(label)}
			servers[key] = append(servers[key], spec)
		}
	}
	var warnings []string
	warned := map[string]bool{}
	for _, pool := range c.Pools {
		if topic, warning := overlap(pool.Profile.Spec(), pool.Scope.URL(), servers); warning != "" && !warned[topic] {
			warned[topic], warnings = true, append(warnings, warning)
		}
		if topic := "slips " + pool.Profile.Spec().Name; !warned[topic] {
			warned[topic], warnings = true, append(warnings, slips(pool.Profile)...)
		}
	}
	return append(warnings, c.budgetWarnings()...)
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

type scopedLabel struct{ scope, label string }

// overlap warns if another profile's labels contain a profile's, as GitHub then
// chooses freely between them. Warnings about the same labels share a topic.
func overlap(inner profile.Spec, scope string, servers map[scopedLabel][]profile.Spec) (topic, warning string) {
	rival := func(labels ...string) string {
		for _, outer := range servers[scopedLabel{scope, strings.ToLower(labels[0])}] {
			if outer.Name != inner.Name && serves(outer, labels) {
				return outer.Name
			}
		}
		return ""
	}
	if outer := rival(inner.Name); outer != "" {
		return "name " + inner.Name, fmt.Sprintf(
			"profile %s has the label %s, so it can take the jobs of profile %[2]s: remove the label unless that is meant", outer, inner.Name)
	}
	labels := inner.AllLabels()[1:]
	if len(labels) == 0 {
		return "", ""
	}
	// If it has the other's name as a label, that has been warned of.
	outer := rival(labels...)
	if outer == "" || serves(inner, []string{outer}) {
		return "", ""
	}
	list := strings.Join(labels, ", ")
	return strings.ToLower(list), fmt.Sprintf(
		"the labels of profile %s contain those of %s, so a job that asks for [%s] may run on either: put the profile's name in runs-on to choose",
		outer, inner.Name, list)
}

func serves(spec profile.Spec, labels []string) bool {
	all := spec.AllLabels()
	return !slices.ContainsFunc(labels, func(label string) bool {
		return !slices.ContainsFunc(all, func(have string) bool { return strings.EqualFold(have, label) })
	})
}
