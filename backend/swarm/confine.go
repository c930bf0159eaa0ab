package swarm

import (
	"fmt"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/profile/allow"
	"github.com/pitcrew/pitcrew/profile"
)

// reach says what a spec's jobs can reach. No rules can be loaded on a swarm's
// nodes, so it is an error unless the operator has chosen to go without them.
func (s shape) reach(spec profile.Spec) (string, error) {
	list, err := allow.Parse(spec.Allow)
	switch {
	case err != nil:
		return "", fmt.Errorf("allow %w", err)
	case s.network != "":
		return fmt.Sprintf("whatever the network %q does, as swarm.network names it", s.network), nil
	case list.Everything:
		return list.Describe(), nil
	}
	return "", fmt.Errorf("%w on a swarm: set `allow: everything` in the profile, or name a network of your own in swarm.network", backend.ErrCannotConfine)
}
