package configcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A server is a profile at one scope, as GitHub sees it when it places a job.
type server struct {
	name string
	// labels start with the name.
	labels       []string
	holdsSecrets bool
}

// An overlap is a runs-on that several profiles serve, between which GitHub chooses freely.
type overlap struct {
	labels []string
	// owner is the profile whose name is the one label. It is empty for other labels.
	owner string
	// servers has those that hold secrets first, and leaves out the owner.
	servers []server
}

// overlapWarnings names every overlap, starting with those that put secrets at risk.
func overlapWarnings(pools []Pool) []string {
	var scopes []string
	servers := map[string][]server{}
	for _, pool := range pools {
		url := pool.Scope.URL()
		if servers[url] == nil {
			scopes = append(scopes, url)
		}
		spec := pool.Profile.Spec()
		servers[url] = append(servers[url], server{spec.Name, spec.AllLabels(), pool.HoldsSecrets})
	}
	var all []overlap
	for _, url := range scopes {
		all = append(all, overlaps(servers[url])...)
	}
	slices.SortStableFunc(all, func(a, b overlap) int { return secretsFirst(a.servers[0], b.servers[0]) })

	var warnings []string
	said := map[string]bool{} // scopes mostly have the same profiles
	for _, o := range all {
		warning := o.warning()
		if !said[warning] {
			said[warning] = true
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func secretsFirst(a, b server) int {
	switch {
	case a.holdsSecrets == b.holdsSecrets:
		return 0
	case a.holdsSecrets:
		return -1
	}
	return 1
}

// overlaps returns those of one scope.
func overlaps(servers []server) (all []overlap) {
	index := labelIndex{}
	names := map[string]bool{}
	for _, s := range servers {
		names[strings.ToLower(s.name)] = true
		for _, label := range s.labels {
			key := strings.ToLower(label)
			index[key] = append(index[key], s)
		}
	}
	for _, s := range servers {
		others := slices.DeleteFunc(index.serving(s.labels[:1]), func(other server) bool { return other.name == s.name })
		if len(others) > 0 {
			all = append(all, overlap{labels: s.labels[:1], owner: s.name, servers: others})
		}
	}
	for _, labels := range likelyRunsOn(servers, index) {
		// The overlap of a name has every profile that this one has.
		if slices.ContainsFunc(labels, func(label string) bool { return names[strings.ToLower(label)] }) {
			continue
		}
		serving := index.serving(labels)
		if len(serving) > 1 {
			all = append(all, overlap{labels: labels, servers: serving})
		}
	}
	return all
}

// likelyRunsOn returns what jobs that name no profile are likely to ask for: each
// profile's labels. Where secrets are at stake it adds the less likely: whatever
// a profile that holds them has in common with one that does not.
func likelyRunsOn(servers []server, index labelIndex) [][]string {
	var likely, secret, ordinary [][]string
	for _, s := range servers {
		likely = append(likely, s.labels[1:])
		shared := slices.DeleteFunc(slices.Clone(s.labels[1:]), func(label string) bool { return len(index[strings.ToLower(label)]) == 1 })
		if s.holdsSecrets {
			secret = append(secret, shared)
		} else {
			ordinary = append(ordinary, shared)
		}
	}
	ordinary = distinctSets(ordinary)
	for _, these := range distinctSets(secret) {
		for _, those := range ordinary {
			likely = append(likely, slices.DeleteFunc(slices.Clone(these), func(label string) bool { return !hasLabel(those, label) }))
		}
	}
	return distinctSets(likely)
}

// distinctSets keeps the first of the sets that differ only in order and case, and drops the empty one.
func distinctSets(sets [][]string) (distinct [][]string) {
	seen := map[string]bool{"": true}
	for _, set := range sets {
		var lower []string
		for _, label := range set {
			lower = append(lower, strings.ToLower(label))
		}
		slices.Sort(lower)
		key := strings.Join(lower, "\n")
		if !seen[key] {
			seen[key] = true
			distinct = append(distinct, set)
		}
	}
	return distinct
}

func hasLabel(labels []string, label string) bool {
	return slices.ContainsFunc(labels, func(have string) bool { return strings.EqualFold(have, label) })
}

// A labelIndex holds the servers of each label, by its lower case.
type labelIndex map[string][]server

// serving returns the servers that have all the labels, starting with those that hold secrets.
func (index labelIndex) serving(labels []string) (serving []server) {
	rarest := slices.MinFunc(labels, func(a, b string) int {
		return cmp.Compare(len(index[strings.ToLower(a)]), len(index[strings.ToLower(b)]))
	})
	for _, s := range index[strings.ToLower(rarest)] {
		if !slices.ContainsFunc(labels, func(label string) bool { return !hasLabel(s.labels, label) }) {
			serving = append(serving, s)
		}
	}
	slices.SortStableFunc(serving, secretsFirst)
	return serving
}

func (o overlap) warning() string {
	var names []string
	for _, s := range o.servers {
		if s.holdsSecrets {
			names = append(names, s.name+" (holds secrets)")
		} else {
			names = append(names, s.name)
		}
	}
	list := names[len(names)-1]
	if len(names) > 1 {
		list = strings.Join(names[:len(names)-1], ", ") + " or " + list
	}
	if o.owner != "" {
		return fmt.Sprintf("the jobs of profile %s may run on %s, whose labels include that name: remove the label unless you intend that", o.owner, list)
	}
	remedy := "to choose one, put the profile's name in runs-on"
	if o.servers[0].holdsSecrets {
		remedy = "remove these labels from each profile that holds secrets, and put its name in runs-on"
	}
	return fmt.Sprintf("a job that asks for [%s] may run on profile %s: %s", strings.Join(o.labels, ", "), list, remedy)
}
