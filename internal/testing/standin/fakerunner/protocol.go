package fakerunner

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

// The runners' own channel is the simulator's invention. Every call is a POST of JSON.
const (
	// ConnectPath takes an [Identity], and answers with each [Event] of that runner's life.
	ConnectPath = "/_githubtest/runner"
	// ReportPath takes a [Report].
	ReportPath = ConnectPath + "/report"
	// ResolvePath takes an [ActionRequest], and answers with the SHA of a commit.
	ResolvePath = ConnectPath + "/resolve"
	// ActionPath takes an [ActionRequest] with that SHA, and answers with a tar.gz archive.
	ActionPath = ConnectPath + "/action"
)

// JITFiles is a JIT config. encoding/json gives each file its own base64.
type JITFiles struct {
	Runner      []byte `json:".runner"`
	Credentials []byte `json:".credentials"`
	Key         []byte `json:".credentials_rsaparams"`
}

// An Identity is what a runner needs of its JIT config, and presents to the server.
type Identity struct {
	AgentID    int64 `json:"AgentId,string"`
	AgentName  string
	ServerURL  string `json:"ServerUrl"`
	WorkFolder string
	Key        string `json:"d"`
}

func decodeJITConfig(config string) (Identity, bool) {
	var files JITFiles
	var id Identity
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(config))
	ok := err == nil && json.Unmarshal(raw, &files) == nil &&
		json.Unmarshal(files.Runner, &id) == nil && json.Unmarshal(files.Key, &id) == nil
	return id, ok
}

// An Event is something that happens to a runner.
type Event struct {
	Kind   EventKind
	Job    *Job   `json:",omitempty"` // with Running
	Result Result `json:",omitempty"` // with Completed
}

// An EventKind says what happens.
type EventKind string

// The kinds of event.
const (
	Unknown     EventKind = "unknown" // no such registration
	Spent       EventKind = "spent"   // the JIT config was used before
	Unreachable EventKind = "unreachable"
	Crashed     EventKind = "crashed"
	Listening   EventKind = "listening"
	Outdated    EventKind = "outdated"
	Updating    EventKind = "updating"
	JobSkipped  EventKind = "job-skipped"
	JobGone     EventKind = "job-gone"
	Removed     EventKind = "removed"
	Running     EventKind = "running"
	Killed      EventKind = "killed"
	Completed   EventKind = "completed"
	Done        EventKind = "done"
)

// A Result is how a job or a step ended.
type Result string

// The results.
const (
	Succeeded Result = "succeeded"
	Failed    Result = "failed"
	Canceled  Result = "canceled"
	Skipped   Result = "skipped"
)

// title is the result as the runner prints it.
func (r Result) title() string { return strings.ToUpper(string(r[:1])) + string(r[1:]) }

// A Job is the job message. githubtest.JobSpec describes most of its fields.
type Job struct {
	ID   string `json:"jobId"`
	Name string `json:"jobDisplayName"`
	// GitHub is the github context, whose "ref" a step sees as GITHUB_REF.
	GitHub map[string]string `json:"github"`
	// CheckRunID is job.check_run_id.
	CheckRunID int64 `json:"checkRunId"`
	// Event is the payload of the event that started the workflow.
	Event json.RawMessage `json:"event"`
	// ActionEnv holds the variables that only actions see.
	ActionEnv map[string]string    `json:"resources"`
	Secrets   []string             `json:"mask"`
	Env       map[string]string    `json:"environmentVariables"`
	Steps     []Step               `json:"steps"`
	Container *Container           `json:"jobContainer"`
	Services  map[string]Container `json:"jobServiceContainers"`
}

// A Step is a githubtest.Step.
type Step struct {
	Name   string            `json:"displayName"`
	Run    string            `json:"script,omitempty"`
	Uses   *Action           `json:"reference,omitempty"`
	With   map[string]string `json:"inputs,omitempty"`
	Env    map[string]string `json:"environment,omitempty"`
	Always bool              `json:"always,omitempty"`
}

// An Action is a githubtest.Action, without its files.
type Action struct {
	Repository    string
	Ref           string
	Using         string
	Main          string
	Post          string
	PostOnSuccess bool
}

// A Container is a githubtest.Container.
type Container struct {
	Image   string
	Env     map[string]string
	Ports   []string
	Volumes []string
	Options []string
}

// An ActionRequest asks for the commit or the files of the action that a step uses.
type ActionRequest struct {
	Key  string // of the runner's Identity
	Step int    // an index of Job.Steps
	SHA  string `json:",omitempty"`
}

// A Report tells the server one thing about the runner's job.
type Report struct {
	Key string // of the runner's Identity
	// Output is a block of the output of the step that is reported next.
	Output []byte `json:",omitempty"`
	// Step has ended.
	Step *StepResult `json:",omitempty"`
	// Result ends the job.
	Result Result `json:",omitempty"`
}

// A StepResult is how a step went.
type StepResult struct {
	Name     string
	Result   Result
	Duration time.Duration
	Outputs  map[string]string
}
