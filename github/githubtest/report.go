package githubtest

import (
	"encoding/json"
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
