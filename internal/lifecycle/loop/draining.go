package loop

import "github.com/pitcrew/pitcrew/internal/lifecycle/plan"

// removedPools returns a profile's pools that are no longer in the config.
func (l *Loop) removedPools(profile string) (pools []*plan.Pool) {
	for _, p := range l.pools[len(l.fleet.Pools):] {
		if p.key.profile == profile {
			pools = append(pools, &p.Pool)
		}
	}
	return pools
}
