package schedules

import (
	"context"

	"github.com/pitcrew/pitcrew/internal/schedules/draft"
)

// InstallSweeperRequest describes the workflow that sweeps a repository.
type InstallSweeperRequest struct {
	Repository string `json:"repository"`
	// Profile is the label of the runners to run on.
	Profile string `json:"profile"`
	// Owner becomes the file's "# owner:".
	Owner string `json:"owner"`
	// Expires is for a policy that limits lifetimes. Empty means never.
	Expires string `json:"expires,omitempty"`
	// Cron is when to sweep. Empty means once a day.
	Cron string `json:"cron,omitempty"`
	// Version is the release or commit of pitcrew-schedules to run. Empty means the latest.
	Version string `json:"version,omitempty"`
	// CatchUp and PricePerMinute are as in [SweepRequest].
	CatchUp        bool   `json:"catch_up,omitempty"`
	PricePerMinute string `json:"price_per_minute,omitempty"`
	// DryRun returns the diff and writes nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// InstallSweeper proposes a workflow that sweeps its repository, under the same policy as [Client.Create].
func (c *Client) InstallSweeper(ctx context.Context, req InstallSweeperRequest) (Proposal, error) {
	meta, err := typedMetadata{owner: req.Owner, expires: req.Expires}.parse()
	if err != nil {
		return Proposal{}, err
	}
	if _, err := parsePrice(req.PricePerMinute); err != nil {
		return Proposal{}, err
	}
	data, err := draft.Sweeper(draft.SweeperSpec{
		Profile: req.Profile, Cron: req.Cron, Metadata: meta, Version: req.Version, CatchUp: req.CatchUp, PricePerMinute: req.PricePerMinute,
	})
	if err != nil {
		return Proposal{}, invalidf("%v", err)
	}
	s, rules, err := c.readGoverned(ctx, req.Repository)
	if err != nil {
		return Proposal{}, err
	}
	ch, err := addition(s, draft.SweeperName+".yml", data, "It disables expired schedules, and reports those that fail, are overdue or exceed their budget.")
	if err != nil {
		return Proposal{}, err
	}
	return c.propose(ctx, s, rules, ch, req.DryRun)
}
