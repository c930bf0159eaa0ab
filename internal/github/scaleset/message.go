package scaleset

import (
	"encoding/json"
	"time"
)

// The types of job message.
const (
	JobAvailable = "JobAvailable"
	JobAssigned  = "JobAssigned"
	JobStarted   = "JobStarted"
	JobCompleted = "JobCompleted"
)

// Statistics are GitHub's counts for a set.
type Statistics struct {
	// Assigned includes Running.
	Assigned uint32 `json:"totalAssignedJobs"`
	Running  uint32 `json:"totalRunningJobs"`
}

// A Message is one batch from a set's queue.
type Message struct {
	ID int64
	// Statistics may be nil.
	Statistics *Statistics
	Jobs       []JobMessage
}

// maxJobMessages is the most that GitHub puts in one message.
const maxJobMessages = 50

// Full reports that more job messages may be waiting. The statistics then count what those have yet to tell.
func (m *Message) Full() bool { return len(m.Jobs) >= maxJobMessages }

// A JobMessage is one step in a job's life. It has a JobID, a RunnerRequestID or both.
type JobMessage struct {
	MessageType     string
	JobID           string
	RunnerRequestID int64

	OwnerName      string
	RepositoryName string
	WorkflowRunID  int64
	EventName      string
	JobDisplayName string
	JobWorkflowRef string
	RequestLabels  []string
	RunnerName     string
	Result         string

	QueueTime          timestamp
	ScaleSetAssignTime timestamp
	RunnerAssignTime   timestamp
	FinishTime         timestamp
}

// A timestamp is zero if it cannot be read: no time is worth the message that holds it.
type timestamp struct{ time.Time }

func (t *timestamp) UnmarshalJSON(text []byte) error {
	if t.Time.UnmarshalJSON(text) != nil {
		t.Time = time.Time{}
	}
	return nil
}

type envelope struct {
	MessageID   int64
	MessageType string
	Statistics  json.RawMessage
	Body        json.RawMessage // a string that holds a JSON array
}

func (e envelope) complete() bool { return e.MessageID > 0 || e.MessageType != "" }

// open skips whatever it cannot read, so that one bad part does not block the queue.
func (e envelope) open() *Message {
	m := &Message{ID: e.MessageID}
	if json.Unmarshal(e.Statistics, &m.Statistics) != nil {
		m.Statistics = nil
	}
	var body string
	var parts []json.RawMessage
	if e.MessageType != "RunnerScaleSetJobMessages" ||
		json.Unmarshal(e.Body, &body) != nil || json.Unmarshal([]byte(body), &parts) != nil {
		return m
	}
	for _, part := range parts {
		var job JobMessage
		_ = json.Unmarshal(part, &job) // a field of the wrong type stays empty, and the others are read
		if job.JobID != "" || job.RunnerRequestID > 0 {
			m.Jobs = append(m.Jobs, job)
		}
	}
	return m
}
