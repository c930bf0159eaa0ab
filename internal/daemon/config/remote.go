package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/profile"
)

const localOnlyProblem = "cannot be set from a repository, because a repository may not control the host, its credentials or its budget: set it in the host's own config"

// Ref is a branch, tag or commit.
type Ref string

// read allows a commit's id, although it looks like an old-style token.
func (r *Ref) read(d *decoder, key string, n *yaml.Node) {
	text := strings.TrimSpace(n.Value)
	switch {
	case n.Kind != yaml.ScalarNode:
		d.Refuse(key, oneValueProblem)
	case redact.HasSecret(text) && strings.Trim(text, "0123456789abcdef") != "":
		d.Refuse(key, secretProblem)
	default:
		*r = Ref(text)
	}
}

// Name is what messages call the file, once it is found in a repository.
func (r Remote) Name(repo URL) string {
	_, name, _ := strings.Cut(string(repo), "://")
	return strings.TrimSuffix(name+"/"+strings.TrimLeft(r.Path, "/")+"@"+string(r.Ref), "@")
}

// remoteSite returns the repository of profiles_from. If that cannot be used, it records a fault and returns nil.
func (d *Document) remoteSite(top []Site) *Site {
	const key = "profiles_from.repo"
	from := d.ProfilesFrom
	if from.Path == "" {
		d.refuseMissing("profiles_from.path", "is missing: name the file from the repository's root, as in ci/profiles.yml")
	}
	if from.Repo == "" {
		d.refuseMissing(key, "is missing: name a repository, as OWNER/REPO or by its URL")
	}
	if len(top) == 0 && !d.HasFault("github") {
		d.Refuse("github.url", "is missing: set it to the repository or organization that the profiles in profiles_from serve")
	}
	if len(top) == 0 || d.HasFault("profiles_from") {
		return nil
	}
	repo := from.Repo
	owner, _, _ := strings.Cut(repo, "/")
	isOwnerAndName := strings.Count(repo, "/") == 1 && !strings.ContainsAny(owner, ".:")
	if isOwnerAndName {
		repo = top[0].URL.prefix(0) + "/" + repo
	}
	var url URL
	if err := url.parse(repo, Dirs{}); err != nil {
		d.Refuse(key, err.Error())
		return nil
	}
	site, ok := NewParents(top).Inherit(url)
	if !ok {
		d.refuseMissing(key, "is on "+url.Host()+", and no top-level github entry has a credential for that host: add one")
		return nil
	}
	return &site
}

// AddRemote adds the profiles of a file from a repository, and its faults.
func (d *Document) AddRemote(name, text string) {
	r := newDocument(name)
	r.remote = true
	if r.read([]byte(text), Dirs{}) && r.Profiles == nil {
		r.refuseMissing("profiles", "is missing or empty: to remove them all, write profiles: {}")
	}
	if total := len(d.Profiles) + len(r.Profiles); total > maxProfiles {
		r.Refuse("profiles", fmt.Sprintf("brings the total to %d with the host's own profiles, and the limit is %d", total, maxProfiles))
		r.Profiles = nil
	}
	local := map[string]bool{}
	for _, p := range d.Profiles {
		local[strings.ToLower(p.Name)] = true
	}
	for _, name := range d.extensions.Profiles {
		local[strings.ToLower(name)] = true
	}
	for _, p := range r.Profiles {
		if local[strings.ToLower(p.Name)] {
			r.Refuse(ProfileKey(p.Name), "is also in the host's own config, and cannot replace it: rename or remove one")
			continue
		}
		r.checkRemoteCost(ProfileKey(p.Name), p.Value, d.Admission.Budget)
		r.checkRemoteBackend(ProfileKey(p.Name), p.Value)
		r.checkMirror(ProfileKey(p.Name), p.Value, d.Mirror)
		d.Profiles = append(d.Profiles, p)
	}

	for key, at := range r.positions {
		if _, known := d.positions[key]; !known {
			at.file = name
			d.positions[key] = at
		}
	}
	for _, f := range r.faults {
		f.file = name
		d.refuseAt(f.position, f.key, f.problem)
	}
}

// checkRemoteBackend refuses a backend or an image that would give a repository too much access to the host.
func (d *Document) checkRemoteBackend(key string, p Profile) {
	// Tart takes a name with no slash as a VM on the host, which may hold its owner's logins.
	if p.Backend == OnTart && p.Image != "" && !strings.Contains(p.Image, "/") {
		d.Refuse(key+".image", "names a VM of the host, which a repository cannot use: name an image with its registry, or move the profile to the host's own config")
	}
	if p.Backend == OnSwarm {
		d.Refuse(key+".backend", "is swarm, which would let a repository place workers on any node: move the profile to the host's own config")
	}
}

// checkRemoteCost refuses a profile whose workers could use more than the budget charges for them.
func (d *Document) checkRemoteCost(key string, p Profile, budget Budget) {
	uses := profile.Quantities{profile.Units: 1, profile.CPUs: p.Resources.CPUs, profile.Memory: float64(p.Resources.Memory)}
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		_, limited := budget.Quantities[name]
		if cost, set := p.Admission.Cost[name]; set && cost < uses[name] {
			d.Refuse(key+".admission.cost", fmt.Sprintf("is %v, but a repository cannot set it below the %v that a worker uses: raise it, or leave it out",
				profile.Quantities{name: cost}, profile.Quantities{name: uses[name]}))
		}
		if uses[name] == 0 && (limited || budget.Auto) && !d.HasFault(key+".resources") {
			d.refuseAt(cmp.Or(d.positions[key+".resources"], d.positions[key]), key, "has no resources."+name+", which the host's budget limits: set it")
		}
	}
}
