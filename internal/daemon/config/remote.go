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

const localOnlyProblem = "cannot be set from a repository, which has no say over the host, its credentials or its budget: set it in the host's own config"

// Ref is a branch, tag or commit.
type Ref string

// read spares a commit's id, which looks like an old token.
func (r *Ref) read(d *decoder, key string, n *yaml.Node) {
	switch text := strings.TrimSpace(n.Value); {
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

// remoteSite returns the repository of profiles_from, or else records why there is none.
func (d *Document) remoteSite(top []Site) *Site {
	const key = "profiles_from.repo"
	from := d.ProfilesFrom
	if from.Path == "" {
		d.require("profiles_from.path", "is missing: name the file from the repository's root, as in ci/profiles.yml")
	}
	if from.Repo == "" {
		d.require(key, "is missing: name a repository, as OWNER/REPO or by its URL")
	}
	if len(top) == 0 && !d.Faulty("github") {
		d.Refuse("github.url", "is missing: the profiles of profiles_from are served there")
	}
	if len(top) == 0 || d.Faulty("profiles_from") {
		return nil
	}
	repo := from.Repo
	if owner, _, _ := strings.Cut(repo, "/"); strings.Count(repo, "/") == 1 && !strings.ContainsAny(owner, ".:") {
		repo = top[0].URL.prefix(0) + "/" + repo
	}
	var url URL
	if err := url.parse(repo, Dirs{}); err != nil {
		d.Refuse(key, err.Error())
		return nil
	}
	site, ok := Inherit(top, url)
	if !ok {
		d.require(key, "is on "+url.Host()+", and no top-level github entry has a credential for that host: add one")
		return nil
	}
	return &site
}

// AddRemote adds the profiles of a file from a repository, and its faults.
func (d *Document) AddRemote(name, text string) {
	r := newDocument(name)
	r.remote = true
	if r.read([]byte(text), Dirs{}) && r.Profiles == nil {
		r.require("profiles", "is missing or empty: to remove them all, write profiles: {}")
	}
	if total := len(d.Profiles) + len(r.Profiles); total > maxProfiles {
		r.Refuse("profiles", fmt.Sprintf("makes %d with the host's own, and the limit is %d", total, maxProfiles))
		r.Profiles = nil
	}
	local := map[string]bool{}
	for _, p := range d.Profiles {
		local[strings.ToLower(p.Name)] = true
	}
	for _, p := range r.Profiles {
		if local[strings.ToLower(p.Name)] {
			r.Refuse(ProfileKey(p.Name), "is also in the host's own config, and cannot replace it: rename or remove one")
			continue
		}
		r.checkCharge(ProfileKey(p.Name), p.Value, d.Admission.Budget)
		// To Tart a name with no slash is a VM of the host's, which may hold its owner's logins.
		if image := p.Value.Image; p.Value.Backend == OnTart && image != "" && !strings.Contains(image, "/") {
			r.Refuse(ProfileKey(p.Name)+".image", "names a VM of the host, which a repository cannot use: name an image with its registry, or move the profile to the host's own config")
		}
		if p.Value.Backend == OnSwarm {
			r.Refuse(ProfileKey(p.Name)+".backend", "is swarm, which would let a repository place workers on any node: move the profile to the host's own config")
		}
		d.Profiles = append(d.Profiles, p)
	}

	for key, at := range r.places {
		if _, known := d.places[key]; !known {
			at.file = name
			d.places[key] = at
		}
	}
	for _, f := range r.faults {
		f.file = name
		d.refuseAt(f.place, f.key, f.problem)
	}
}

// checkCharge refuses a profile whose workers could use more than the budget charges for them.
func (d *Document) checkCharge(key string, p Profile, budget Budget) {
	uses := profile.Quantities{profile.Units: 1, profile.CPUs: p.Resources.CPUs, profile.Memory: float64(p.Resources.Memory)}
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		_, limited := budget.Quantities[name]
		if cost, set := p.Admission.Cost[name]; set && cost < uses[name] {
			d.Refuse(key+".admission.cost", fmt.Sprintf("is %v, and from a repository it cannot be below the %v that a worker uses: raise it, or leave it out",
				profile.Quantities{name: cost}, profile.Quantities{name: uses[name]}))
		}
		if uses[name] == 0 && (limited || budget.Auto) && !d.Faulty(key+".resources") {
			d.refuseAt(cmp.Or(d.places[key+".resources"], d.places[key]), key, "has no resources."+name+", which the host's budget limits: set it")
		}
	}
}
