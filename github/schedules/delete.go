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

// Delete proposes to delete a scheduled workflow's file. No policy stands in its way.
func (c *Client) Delete(ctx context.Context, req DeleteRequest) (Proposal, error) {
	s, err := c.readWritable(ctx, req.Repository)
	if err != nil {
		return Proposal{}, err
	}
	f, err := s.find(req.Workflow)
	if err != nil {
		return Proposal{}, err
	}
	if f.parsed != nil && !f.scheduled() {
		return Proposal{}, errUnscheduled(s, f)
	}
	if f.data == nil {
		return Proposal{}, invalidf("%s cannot be read: %v", s.title(f), f.err)
	}
	return c.propose(ctx, s, nil, deletion(f, req.Reason), req.DryRun)
}

func deletion(f *workflowFile, reason string) change {
	ch := change{verb: verbDelete, file: f.name, sha: f.sha, before: f.data, reason: reason}
	if f.parsed != nil && shared(f.parsed) {
		ch.remark(SeverityWarning, "other-triggers", f.parsed.ScheduleLine, "the workflow has other triggers besides its schedule, and deleting it stops them too")
	}
	return ch
}
