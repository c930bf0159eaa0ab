package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/profile"
)

// A class is a profile as one setup has it.
type class struct {
	keys  config.Profile
	pools []pitcrew.Pool
}

func (s setup) classes() map[string]class {
	all := map[string]class{}
	for _, p := range s.doc.Profiles {
		all[p.Name] = class{keys: p.Value}
	}
	for _, pool := range s.Pools {
		name := pool.Profile.Spec().Name
		all[name] = class{all[name].keys, append(all[name].pools, pool)}
	}
	return all
}

// changes words what going from one setup to another does, a line for each thing.
func changes(before, after setup) (all []string) {
	if was, is := budgetOf(before.Config), budgetOf(after.Config); was != is {
		all = append(all, fmt.Sprintf("budget: from %s to %s", was, is))
	}
	top := func(f config.File) config.File {
		return config.File{Instance: f.Instance, Shutdown: f.Shutdown, MinFreeDisk: f.MinFreeDisk, ProfilesFrom: f.ProfilesFrom}
	}
	for _, key := range config.Changes(top(before.doc.File), top(after.doc.File)) {
		all = append(all, key+": changed")
	}
	was, is := scopesOf(before.Pools), scopesOf(after.Pools)
	var rotated []string
	for url, scopes := range is {
		if len(was[url]) > 0 && slices.ContainsFunc(scopes, func(s github.Scope) bool { return !slices.Contains(was[url], s) }) {
			rotated = append(rotated, url)
		}
	}
	if len(rotated) > 0 {
		all = append(all, "credentials: signs in afresh at "+some(rotated))
	}

	old, current := before.classes(), after.classes()
	for _, p := range after.doc.Profiles {
		if earlier, ok := old[p.Name]; !ok {
			all = append(all, "profile "+p.Name+": added")
		} else if effects := earlier.changes(current[p.Name], before.Instance != after.Instance); len(effects) > 0 {
			all = append(all, "profile "+p.Name+": "+strings.Join(effects, "; "))
		}
	}
	for _, p := range before.doc.Profiles {
		if _, ok := current[p.Name]; !ok {
			all = append(all, "profile "+p.Name+": removed; its jobs finish, and its scale set stays until teardown")
		}
	}
	return all
}

func (c class) changes(next class, renamed bool) (effects []string) {
	if keys := config.Changes(c.keys, next.keys); len(keys) > 0 {
		effects = append(effects, "changes "+strings.Join(keys, ", "))
	}
	was, is := scopesOf(c.pools), scopesOf(next.pools)
	if added := onlyIn(is, was); len(added) > 0 {
		effects = append(effects, "now served at "+some(added))
	}
	if dropped := onlyIn(was, is); len(dropped) > 0 {
		effects = append(effects, "drains at "+some(dropped))
	}
	if len(c.pools) == 0 || len(next.pools) == 0 {
		return effects
	}
	a, b := c.pools[0].Profile.Spec(), next.pools[0].Profile.Spec()
	// The disk limit is the manager's to enforce, and does not shape a worker.
	resized := a.Resources.CPUs != b.Resources.CPUs || a.Resources.Memory != b.Resources.Memory
	if c.pools[0].Backend != next.pools[0].Backend || a.Image != b.Image || resized ||
		a.Preinstall.Script != b.Preinstall.Script || a.Prerun.Script != b.Prerun.Script {
		effects = append(effects, "idle and stopped workers roll over")
	}
	if renamed || a.RunnerGroup != b.RunnerGroup || !slices.Equal(labelSet(a), labelSet(b)) {
		effects = append(effects, "its scale set is replaced")
	}
	return effects
}

func budgetOf(c pitcrew.Config) string {
	switch {
	case c.AutoBudget:
		return "auto"
	case len(c.Budget) == 0:
		return "none"
	}
	return c.Budget.String()
}

func scopesOf(pools []pitcrew.Pool) map[string][]github.Scope {
	scopes := map[string][]github.Scope{}
	for _, p := range pools {
		if url := p.Scope.URL(); !slices.Contains(scopes[url], p.Scope) {
			scopes[url] = append(scopes[url], p.Scope)
		}
	}
	return scopes
}

func onlyIn(these, those map[string][]github.Scope) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(these)), func(url string) bool { return those[url] != nil })
}

// some names the first few of some URLs, and counts the rest.
func some(urls []string) string {
	const few = 5
	slices.Sort(urls)
	var names []string
	for _, url := range urls[:min(few, len(urls))] {
		names = append(names, shortURL(url))
	}
	if len(urls) > few {
		names = append(names, fmt.Sprintf("and %d more", len(urls)-few))
	}
	return strings.Join(names, ", ")
}

func labelSet(spec profile.Spec) []string {
	labels := spec.AllLabels()
	for i, label := range labels {
		labels[i] = strings.ToLower(label)
	}
	slices.Sort(labels)
	return labels
}
