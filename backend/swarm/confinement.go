package swarm

import (
	"fmt"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/profile/allow"
	"github.com/pitcrew/pitcrew/profile"
)

// describeReach says what a spec's jobs can reach. PitCrew cannot load firewall rules on a swarm's nodes, so it
// fails unless the operator has chosen to do without them.
func (s workerSettings) describeReach(spec profile.Spec) (string, error) {
	list, err := allow.Parse(spec.Allow)
	switch {
	case err != nil:
		return "", fmt.Errorf("allow %w", err)
	case s.network != "":
		return fmt.Sprintf("whatever the network %q allows (set by swarm.network)", s.network), nil
	case list.Everything:
		return list.Describe(), nil
	}
	return "", fmt.Errorf("%w on a swarm: set `allow: everything` in the profile, or name a network of your own in swarm.network", backend.ErrCannotConfine)
}
