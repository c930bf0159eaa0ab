package mcp

import (
	"cmp"
	"context"

	"github.com/pitcrew/pitcrew/github/schedules"
)

// A lintRequest is a [schedules.LintRequest] with text for bytes, which JSON would want in base64.
type lintRequest struct {
	Content string `json:"content"`
	File    string `json:"file,omitempty"`
	Policy  string `json:"policy,omitempty"`
	Public  bool   `json:"public,omitempty"`
}

func lint(_ context.Context, req lintRequest) (schedules.LintResult, error) {
	whole := schedules.LintRequest{File: cmp.Or(req.File, "workflow.yml"), Content: []byte(req.Content), Public: req.Public}
	if req.Policy != "" {
		whole.Policy = []byte(req.Policy)
	}
	return schedules.Lint(whole)
}
