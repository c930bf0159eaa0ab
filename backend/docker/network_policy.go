package docker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/profile/allow"
	"github.com/pitcrew/pitcrew/profile"
)

// A policy is what the workers on one of PitCrew's networks may reach besides the
// public internet. The network carries it as a label, so that any later process
// can load its rules. Profiles with the same policy share a network, as an
// engine has addresses for only about thirty.
type policy struct {
	Allow []string `json:"allow,omitempty"`
	// DNS holds the workers' name servers. Empty means the engine's.
	DNS []string `json:"dns,omitempty"`
	// Hosts holds the extra hosts that Allow names.
	Hosts map[string]string `json:"hosts,omitempty"`
}

func (p policy) label() string {
	text, _ := json.Marshal(p) // it is plain data
	return string(text)
}

// entries returns the allowed destinations. It leaves out any that it cannot read, which then stay closed.
func (p policy) entries() []allow.Entry {
	var entries []allow.Entry
	// The proxies and the scope may take it past the length of one list.
	for part := range slices.Chunk(p.Allow, allow.MaxEntries) {
		list, _ := allow.Parse(part)
		entries = append(entries, list.Entries...)
	}
	return entries
}

// policyFor returns nil for workers that are not to be confined.
func (s workerSettings) policyFor(spec profile.Spec, scope string) (*policy, error) {
	list, err := allow.Parse(spec.Allow)
	switch {
	case err != nil:
		return nil, fmt.Errorf("allow %w", err)
	case s.network != "" || list.Everything:
		return nil, nil
	case s.sidecar != nil && s.sidecar.mode == privileged:
		return nil, fmt.Errorf("%w, because docker.sidecar.privileged lets a job escape any network: "+
			"remove that key, or set `allow: everything` in the profile", backend.ErrCannotConfine)
	}
	list = list.With(slices.Concat(s.proxies, allow.OfScope(scope))...)
	hosts := maps.Clone(s.extraHosts)
	maps.DeleteFunc(hosts, func(name, _ string) bool {
		return !slices.ContainsFunc(list.Entries, func(e allow.Entry) bool { return e.Name == name })
	})
	return &policy{Allow: list.Strings(), DNS: s.host.DNS, Hosts: hosts}, nil
}

// describeReach completes the sentence "jobs reach …" for a result of policyFor.
func (s workerSettings) describeReach(p *policy) string {
	switch {
	case s.network != "":
		return fmt.Sprintf("whatever the network %q allows (set by docker.network)", s.network)
	case p == nil:
		return allow.List{Everything: true}.Describe()
	}
	return allow.List{Entries: p.entries()}.Describe()
}

// entries are the proxies' hosts and ports. A proxy that only Env names gets
// none, as a repository's file may set variables but must open nothing.
func (p Proxy) entries() []allow.Entry {
	var entries []allow.Entry
	for _, address := range []profile.Secret{p.HTTP, p.HTTPS} {
		if entry, ok := allow.OfURL(address.Reveal()); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (p *problems) firewallImage(name string) string {
	name = cmp.Or(name, DefaultFirewallImage)
	_, parseErr := dockerhost.ParseImage(name, DefaultFirewallImage)
	p.refuseIf(parseErr != nil, "docker.firewall_image", name, "use an image's name, such as "+DefaultFirewallImage)
	return name
}

// lowerKeys returns extra hosts with their names in lower case, as in an allow list.
func lowerKeys(hosts map[string]string) map[string]string {
	lower := map[string]string{}
	for name, address := range hosts {
		lower[strings.ToLower(name)] = address
	}
	return lower
}
