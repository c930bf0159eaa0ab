package githubtest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

// takeReport records what a runner says of its job.
func (s *Server) takeReport(r *request) reply {
	var report fakerunner.Report
	if json.Unmarshal(r.body, &report) != nil {
		return badRequest("The body must be a runner's report.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.heldJobs[report.Key]
	if j == nil {
		return pageNotFound()
	}
	j.log = append(j.log, report.Output...)
	if step := report.Step; step != nil {
		j.steps = append(j.steps, StepResult{
			Name: step.Name, Result: Phase(step.Result), Duration: step.Duration, Log: string(j.log), Outputs: step.Outputs,
		})
		j.log = nil
	}
	if report.Result != "" {
		s.end(j, Phase(report.Result))
	}
	return reply{status: http.StatusOK}
}

// serveAction sends a runner the files of an action that its job uses.
func (s *Server) serveAction(r *request) reply {
	var want fakerunner.ActionRequest
	if json.Unmarshal(r.body, &want) != nil {
		return badRequest("The body must name a step.")
	}
	s.mu.Lock()
	j := s.heldJobs[want.Key]
	s.mu.Unlock()
	if j == nil || want.Step < 0 || want.Step >= len(j.spec.Steps) || j.spec.Steps[want.Step].Uses == nil {
		return pageNotFound()
	}
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	err := files.AddFS(j.spec.Steps[want.Step].Uses.Files)
	if err := errors.Join(err, files.Close()); err != nil {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	return reply{status: http.StatusOK, body: archive.Bytes()}
}
