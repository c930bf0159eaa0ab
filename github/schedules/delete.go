package schedules

import "context"

// DeleteRequest names a workflow to delete.
type DeleteRequest struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
	// Reason is shown in the pull request.
	Reason string `json:"reason,omitempty"`
	// DryRun returns the diff and writes nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// Delete proposes to delete a scheduled workflow's file.
func (c *Client) Delete(ctx context.Context, req DeleteRequest) (Proposal, error) {
	panic("pending")
}
