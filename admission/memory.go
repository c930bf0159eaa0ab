package admission

import (
	"context"
	"fmt"
)

// InMemory returns an admitter that holds each profile to its Max.
func InMemory() Admitter { return memory{} }

type memory struct{}

func (m memory) Join(context.Context, JoinRequest) (Member, error) { return m, nil }
func (memory) Changed() <-chan struct{}                            { return nil }
func (memory) Close() error                                        { return nil }

func (memory) Sync(_ context.Context, s State) (Decision, error) {
	room, limit := map[string]int{}, map[string]int{}
	for _, policy := range s.Policies {
		room[policy.Profile], limit[policy.Profile] = policy.Max, policy.Max
	}
	grants := make([]Grant, len(s.Pools))
	for i, pool := range s.Pools {
		for _, l := range pool.Leases {
			grants[i].Advertise += l.Working + l.Spare + l.Leaving
		}
		room[pool.Profile] -= grants[i].Advertise
	}
	for i, pool := range s.Pools {
		g := &grants[i]
		g.Start = max(0, min(pool.Jobs+pool.Warm, room[pool.Profile]))
		g.Advertise = max(1, g.Advertise+room[pool.Profile])
		room[pool.Profile] -= g.Start
		if g.Start < pool.Jobs+pool.Warm {
			g.Withheld = Withheld{Reason: AtMax, Detail: fmt.Sprintf("at its max of %d", limit[pool.Profile])}
		}
	}
	return Decision{Grants: grants}, nil
}
