package simulation

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/admission"
)

// maxSyncsAtOnce is far above what the busiest instant needs.
const maxSyncsAtOnce = 2000

// spinGuard fails a manager that asks admission without end, which would stop the virtual clock.
type spinGuard struct {
	admission.Member
	world *world
	at    time.Time
	syncs int
}

func (g *spinGuard) Join(ctx context.Context, req admission.JoinRequest) (_ admission.Member, err error) {
	g.Member, err = admission.InMemory().Join(ctx, req)
	return g, err
}

func (g *spinGuard) Sync(ctx context.Context, s admission.State) (admission.Decision, error) {
	return g.guard(ctx, s, g.Member.Sync)
}

// SyncActive has the manager ask as it does with no wrapper.
func (g *spinGuard) SyncActive(ctx context.Context, s admission.State) (admission.Decision, error) {
	return g.guard(ctx, s, g.Member.(activeSyncer).SyncActive)
}

type activeSyncer interface {
	SyncActive(context.Context, admission.State) (admission.Decision, error)
}

func (g *spinGuard) guard(
	ctx context.Context, s admission.State, sync func(context.Context, admission.State) (admission.Decision, error),
) (admission.Decision, error) {
	if now := time.Now(); !now.Equal(g.at) {
		g.at, g.syncs = now, 0
	}
	decision, err := sync(ctx, s)
	if g.syncs++; g.syncs == maxSyncsAtOnce {
		g.world.failf("the loop spins: %+v is answered with %+v", s, decision.Grants)
		<-ctx.Done()
	}
	return decision, err
}
