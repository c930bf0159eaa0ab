package docker

import (
	"context"
	"time"
)

// MaintainFirewallAt does the upkeep of an owner's firewall as if the time were now.
func (b *Backend) MaintainFirewallAt(ctx context.Context, owner string, now time.Time) error {
	f, err := b.engine.lockFirewall(ctx, owner)
	if err != nil {
		return err
	}
	defer f.unlock()
	return f.maintain(ctx, now)
}
