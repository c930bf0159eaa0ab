package tart

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/profile/allow"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	lookupTimeout     = 5 * time.Second
	orAllowEverything = "or set `allow: everything` in the profile"
)

// allowList returns a spec's allow, or why Softnet cannot hold workers to it.
func (b *Backend) allowList(spec profile.Spec) (allow.List, error) {
	list, err := allow.Parse(spec.Allow)
	if err != nil {
		return list, fmt.Errorf("allow %w", err)
	}
	if !list.Everything && !b.tart.hasSoftnet() {
		return list, fmt.Errorf("%w, because softnet is not installed: install it and let it run as root, %s", backend.ErrCannotConfine, orAllowEverything)
	}
	for _, entry := range list.Entries {
		if entry.Port != 0 {
			return list, fmt.Errorf("%w and %s, because Softnet cannot open just one port of an address: write %s in allow, %s",
				backend.ErrCannotConfine, entry, entry.Host(), orAllowEverything)
		}
	}
	return list, nil
}

func (p program) hasSoftnet() bool { return lookUp("softnet", p.searchPath()) != "" }

// withAllowList returns the settings of a VM that may reach what a list allows, and its scope. Each warning names
// a host that has no address, and so stays closed.
func (s workerSettings) withAllowList(ctx context.Context, list allow.List, scope string) (_ workerSettings, warnings []string) {
	if list.Everything {
		if s.Softnet {
			s.SoftnetAllow = []string{"0.0.0.0/0"}
		}
		return s, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	s.Softnet = true
	for _, entry := range list.With(allow.OfScope(scope)...).Entries {
		ranges, err := rangesOf(ctx, entry)
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s has no address (%v), so jobs cannot reach it yet: "+
				"check the name, or add its address to allow", entry.Name, err))
		}
		for _, r := range ranges {
			s.SoftnetAllow = append(s.SoftnetAllow, r.String())
		}
	}
	slices.Sort(s.SoftnetAllow)
	s.SoftnetAllow = slices.Compact(s.SoftnetAllow)
	return s, warnings
}

func rangesOf(ctx context.Context, entry allow.Entry) ([]netip.Prefix, error) {
	switch entry.Name {
	case "":
		return []netip.Prefix{entry.Range}, nil
	case allow.Private:
		return allow.PrivateRanges(), nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", entry.Name)
	var ranges []netip.Prefix
	for _, address := range addresses {
		ranges = append(ranges, netip.PrefixFrom(address.Unmap(), 32))
	}
	return ranges, err
}

// explainSoftnet names the ways out if a VM did not boot because of Softnet.
func explainSoftnet(list allow.List, bootErr error) error {
	text := strings.ToLower(bootErr.Error())
	blamed := strings.Contains(text, "softnet process") || strings.Contains(text, "root privileges are required")
	if list.Everything || !blamed {
		return bootErr
	}
	return fmt.Errorf("%w (%w): let softnet run as root, %s", backend.ErrCannotConfine, bootErr, orAllowEverything)
}

// describeReach returns the Reach and Unconfinable of a survey.
func (b *Backend) describeReach(spec profile.Spec) (string, error) {
	list, err := b.allowList(spec)
	switch {
	case err != nil:
		return "", err
	case list.Everything:
		return list.Describe(), nil
	}
	return list.Describe() + ", and this Mac, which Softnet leaves open", nil
}
