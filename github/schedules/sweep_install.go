package schedules

import "context"

// InstallSweeperRequest describes the workflow that sweeps a repository.
type InstallSweeperRequest struct {
	Repository string `json:"repository"`
	// Profile is the label of the runners to run on.
	Profile string `json:"profile"`
	// Owner becomes the file's "# owner:".
	Owner string `json:"owner,omitempty"`
	// Cron is when to sweep. Empty means once a day.
	Cron string `json:"cron,omitempty"`
	// Version is the version of pitcrew-schedules to run.
	Version string `json:"version,omitempty"`
	// CatchUp and PricePerMinute are as in [SweepRequest].
	CatchUp        bool   `json:"catch_up,omitempty"`
	PricePerMinute string `json:"price_per_minute,omitempty"`
	// DryRun returns the diff and writes nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// InstallSweeper proposes a workflow that sweeps its repository.
func (c *Client) InstallSweeper(ctx context.Context, req InstallSweeperRequest) (Proposal, error) {
	panic("pending")
}
