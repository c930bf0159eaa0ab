package github

import (
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

// sortJobs splits a message's jobs into events and offers to acquire.
func sortJobs(jobs []scaleset.JobMessage) (events []JobEvent, offers []int64) {
	for _, m := range jobs {
		switch m.MessageType {
		case scaleset.JobAvailable:
			offers = append(offers, m.RunnerRequestID)
		case scaleset.JobAssigned:
			events = append(events, JobEvent{JobAssigned, jobOf(m)})
		case scaleset.JobStarted:
			events = append(events, JobEvent{JobStarted, jobOf(m)})
		case scaleset.JobCompleted:
			events = append(events, JobEvent{JobCompleted, jobOf(m)})
		}
	}
	return events, offers
}

func jobOf(m scaleset.JobMessage) Job {
	// A server that numbers its requests may leave the job's id out of any message.
	id := m.JobID
	if m.RunnerRequestID > 0 {
		id = strconv.FormatInt(m.RunnerRequestID, 10)
	}
	return Job{
		ID:         id,
		Name:       m.JobDisplayName,
		Repository: strings.Trim(m.OwnerName+"/"+m.RepositoryName, "/"),
		Workflow:   m.JobWorkflowRef,
		RunID:      m.WorkflowRunID,
		Trigger:    m.EventName,
		Labels:     m.RequestLabels,
		Runner:     m.RunnerName,
		Result:     resultOf(m),
		QueuedAt:   m.QueueTime.Time,
		AssignedAt: m.ScaleSetAssignTime.Time,
		StartedAt:  m.RunnerAssignTime.Time,
		FinishedAt: m.FinishTime.Time,
	}
}

// resultOf tells a lapse from a person's cancellation. GitHub words them alike,
// but no assignment lasts long enough to be cancelled at that age.
func resultOf(m scaleset.JobMessage) string {
	const slack = 2 * time.Second
	assigned := m.ScaleSetAssignTime.Time
	untaken := m.Result == "canceled" && m.RunnerName == ""
	if untaken && !assigned.IsZero() && m.FinishTime.Sub(assigned) >= assignmentLife-slack {
		return ResultLapsed
	}
	return m.Result
}
