package assemble

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// A servedProfile is a profile as one setup has it.
type servedProfile struct {
	keys  config.Profile
	pools []pitcrew.Pool
}

func (s Setup) servedProfiles() map[string]servedProfile {
	all := map[string]servedProfile{}
	for _, p := range s.Doc.Profiles {
		all[p.Name] = servedProfile{keys: p.Value}
	}
	for _, pool := range s.Pools {
		name := pool.Profile.Spec().Name
		all[name] = servedProfile{all[name].keys, append(all[name].pools, pool)}
	}
	return all
}

// profileNames returns the names of the file's profiles, and then those of the embedding program's.
func (s Setup) profileNames() (names []string) {
	seen := map[string]bool{}
	for _, p := range s.Doc.Profiles {
		names = append(names, p.Name)
		seen[p.Name] = true
	}
	for _, pool := range s.Pools {
		name := pool.Profile.Spec().Name
		if !seen[name] {
			names = append(names, name)
		}
		seen[name] = true
	}
	return names
}

// Changes describes what going from one setup to another does, a line for each thing.
func Changes(before, after Setup) (all []string) {
	if from, to := budgetOf(before.Config), budgetOf(after.Config); from != to {
		all = append(all, fmt.Sprintf("budget: from %s to %s", from, to))
	}
	top := func(s Setup) config.File {
		f := s.Doc.File
		return config.File{Instance: s.Instance, Shutdown: f.Shutdown, MinFreeDisk: f.MinFreeDisk, ProfilesFrom: f.ProfilesFrom}
	}
	for _, key := range config.Changes(top(before), top(after)) {
		all = append(all, key+": changed")
	}
	all = append(all, peerChanges(before.Group.Peers, after.Group.Peers)...)
	was, is := scopesOf(before.Pools), scopesOf(after.Pools)
	var rotated []string
	for url, scopes := range is {
		if len(was[url]) > 0 && slices.ContainsFunc(scopes, func(s github.Scope) bool { return !slices.Contains(was[url], s) }) {
			rotated = append(rotated, url)
		}
	}
	if len(rotated) > 0 {
		all = append(all, "credentials: signs in again at "+listURLs(rotated))
	}

	old, current := before.servedProfiles(), after.servedProfiles()
	for _, name := range after.profileNames() {
		if earlier, ok := old[name]; !ok {
			all = append(all, "profile "+name+": added")
		} else if effects := earlier.changes(current[name], before.Instance != after.Instance); len(effects) > 0 {
			all = append(all, "profile "+name+": "+strings.Join(effects, "; "))
		}
	}
	for _, p := range before.Doc.Profiles {
		if _, ok := current[p.Name]; !ok {
			all = append(all, "profile "+p.Name+": removed; its jobs finish, and its scale set stays until teardown")
		}
	}
	return all
}

func (c servedProfile) changes(next servedProfile, renamed bool) (effects []string) {
	if keys := config.Changes(c.keys, next.keys); len(keys) > 0 {
		effects = append(effects, "changes "+strings.Join(keys, ", "))
	}
	was, is := scopesOf(c.pools), scopesOf(next.pools)
	if added := onlyIn(is, was); len(added) > 0 {
		effects = append(effects, "now served at "+listURLs(added))
	}
	if dropped := onlyIn(was, is); len(dropped) > 0 {
		effects = append(effects, "no longer takes new jobs at "+listURLs(dropped))
	}
	if len(c.pools) == 0 || len(next.pools) == 0 {
		return effects
	}
	a, b := c.pools[0].Profile.Spec(), next.pools[0].Profile.Spec()
	// Nothing is resolved yet, so the backend and the image stand for the fingerprint in a revision's hash.
	if c.pools[0].Backend != next.pools[0].Backend || a.Image != b.Image || plan.Shape(a) != plan.Shape(b) {
		effects = append(effects, "idle and stopped workers are replaced")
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

// listURLs names the first few of some URLs, and counts the rest.
func listURLs(urls []string) string {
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

// PoolCount returns the number of scopes at which a profile is served.
func (s Setup) PoolCount(profileName string) int { return len(s.servedProfiles()[profileName].pools) }
