package githubtest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

// A JobSpec describes a job.
type JobSpec struct {
	// Repository is OWNER/NAME.
	Repository string
	// Labels is the job's runs-on. A set must have them all, in any case.
	Labels []string
	// Name is the display name. Empty means "build".
	Name string
	// Duration is how long a job with no Steps runs. Zero means until [Job.Finish].
	Duration time.Duration
	// Result is how Duration or [Job.Finish] ends it: Succeeded, Failed or Canceled. Empty means Succeeded.
	Result Phase

	// Workflow is the name of its file in .github/workflows. Empty means "ci.yml".
	Workflow string
	// Ref is the full name of its branch or tag. Empty means "refs/heads/main".
	Ref string
	// BaseRef is the full name of a pull request's base, whose cache entries the job can read. Empty means none.
	BaseRef string
	// HeadRef is the full name of a pull request's source branch. Empty means none.
	HeadRef string
	// RunID is the id of its run, which several jobs may share. Zero means a run of its own.
	RunID int64
	// Attempt counts the tries of its run. Zero means 1.
	Attempt int
	// CheckRunID is the number in the address of its page. Zero means a made-up one.
	CheckRunID int64
	// ReadOnlyCache gives it a runtime token that cannot save a cache entry.
	ReadOnlyCache bool
	// SHA is its commit. Empty leaves GITHUB_SHA unset.
	SHA string
	// Event is the name of the event that started it. Empty means "push".
	Event string

	// Steps really run, on the runner's host, and the job ends with their
	// result. The rest of the fields are for them. Change none after Queue.
	Steps []Step
	// Env holds variables for every step.
	Env map[string]string
	// Secrets are values to mask in logs and in the runner's trace.
	Secrets []string
	// Services run beside the steps. Each is known by its key on the job's network.
	Services map[string]Container
	// Container runs the steps. Nil means that the runner's host does.
	Container *Container
	// Endpoints are the addresses that steps are given.
	Endpoints Endpoints
}

// A Phase is how far a job has come.
type Phase string

// The phases. The last four are final.
const (
	Queued    Phase = "queued"
	Assigned  Phase = "assigned" // to a scale set, not to a runner
	Running   Phase = "running"
	Succeeded Phase = "succeeded"
	Failed    Phase = "failed"
	Canceled  Phase = "canceled"
	Lost      Phase = "lost" // its runner died under it
)

// Skipped is the result of a step that did not run. No job has it.
const Skipped Phase = "skipped"

// JobState is a job at one moment. What has not happened is empty.
type JobState struct {
	Phase    Phase
	ScaleSet string
	Runner   string
	// Lapses counts the assignments that no runner took in time.
	Lapses int

	QueuedAt, AssignedAt, StartedAt, FinishedAt time.Time
}

// A Job is a workflow job. The server forgets it when it ends.
type Job struct {
	server *Server
	id     int64
	spec   JobSpec
	lane   laneKey
	done   chan struct{}

	state    JobState
	set      *scaleSet // that counts it, as offered, waiting or running
	runner   *runner
	finished bool  // Finish came before the start
	next     alarm // its expiry, lapse or end, by phase
	steps    []StepResult
	log      []byte // of the step that is being reported
}

const (
	jobAvailable = "JobAvailable"
	jobAssigned  = "JobAssigned"
	jobStarted   = "JobStarted"
	jobCompleted = "JobCompleted"
)

// Queue adds a job. It panics if spec has no OWNER/NAME, no label, a Result
// that a job cannot have, or a step that is not one script or one action.
func (s *Server) Queue(spec JobSpec) *Job {
	if strings.Count(spec.Repository, "/") != 1 || len(spec.Labels) == 0 {
		panic("githubtest: a JobSpec needs a Repository, as OWNER/NAME, and at least one label")
	}
	spec.Labels = slices.Clone(spec.Labels)
	spec.Name = cmp.Or(spec.Name, "build")
	spec.Workflow = cmp.Or(spec.Workflow, "ci.yml")
	spec.Ref = cmp.Or(spec.Ref, defaultRef)
	spec.Event = cmp.Or(spec.Event, "push")
	spec.Result = cmp.Or(spec.Result, Succeeded)
	if !slices.Contains([]Phase{Succeeded, Failed, Canceled}, spec.Result) {
		panic("githubtest: a JobSpec's Result must be Succeeded, Failed or Canceled, not " + spec.Result)
	}
	for _, step := range spec.Steps {
		step.mustBeValid()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &Job{server: s, id: s.nextID(), spec: spec, lane: laneOf(spec), done: make(chan struct{})}
	j.state.QueuedAt = time.Now()
	s.markQueued(j)
	s.admit(j)
	return j
}

// State returns the job as it is now.
func (j *Job) State() JobState {
	j.server.mu.Lock()
	defer j.server.mu.Unlock()
	return j.state
}

// Done is closed when the job reaches a final phase.
func (j *Job) Done() <-chan struct{} { return j.done }

// Finish ends the job with its result: now if it runs, or else as soon as it starts.
func (j *Job) Finish() {
	j.server.mu.Lock()
	defer j.server.mu.Unlock()
	j.finished = true
	if j.state.Phase == Running {
		j.server.end(j, j.spec.Result)
	}
}

// Cancel ends the job, wherever it is, unless it has ended.
func (j *Job) Cancel() {
	j.server.mu.Lock()
	defer j.server.mu.Unlock()
	j.server.end(j, Canceled)
}

// CompleteEarly has GitHub take a running job for done: it sends JobCompleted
// and removes the registration while the runner works on. It reports whether
// the job was running.
func (j *Job) CompleteEarly() bool {
	j.server.mu.Lock()
	defer j.server.mu.Unlock()
	if j.state.Phase != Running {
		return false
	}
	j.server.release(j, j.spec.Result)
	return true
}

func (s *Server) start(j *Job, rn *runner) {
	j.set.waiting.remove(j)
	j.set.running++
	j.runner, rn.job = rn, j
	j.state.Phase = Running
	j.state.Runner = rn.name
	j.state.StartedAt = time.Now()
	j.next.stop()
	s.heldJobs[rn.key] = j
	s.post(j.set, s.message(jobStarted, j))
	rn.link.send(fakerunner.Event{Kind: fakerunner.Running, Job: j.runnerMessage(rn.link.origin)})
	switch {
	case rn.fault == CrashInJob:
		rn.link.tell(fakerunner.Killed) // the job is lost when the runner hangs up
	case j.finished:
		s.end(j, j.spec.Result)
	case j.spec.Duration > 0 && len(j.spec.Steps) == 0:
		j.next.set(s, j.spec.Duration, func() { s.end(j, j.spec.Result) })
	}
}

// end brings a job to a final phase, unless it is in one.
func (s *Server) end(j *Job, phase Phase) {
	if !j.state.FinishedAt.IsZero() {
		return
	}
	if rn := j.runner; rn != nil && (rn.link.ctx.Err() != nil || rn.fault == CrashInJob) {
		phase = Lost // it is dead, though it may not have hung up yet
	}
	j.next.stop()
	j.state.Phase = phase
	j.state.FinishedAt = time.Now()
	delete(s.jobsWithToken, j.id)
	defer close(j.done)
	if phase == Lost {
		if s.opts.LostJobDelay > 0 {
			j.next.set(s, s.opts.LostJobDelay, func() { s.release(j, Failed) })
		} else {
			s.release(j, Failed)
		}
		return
	}
	if rn := j.runner; rn != nil {
		rn.link.send(fakerunner.Event{Kind: fakerunner.Completed, Result: fakerunner.Result(phase)})
		if rn.fault != HangAfterJob {
			rn.link.tell(fakerunner.Done)
		}
	}
	s.leaveLane(j)
	s.release(j, phase)
}

// release ends the job in the books of its set, if it has one, which takes the next.
func (s *Server) release(j *Job, result Phase) {
	set := j.set
	if set == nil {
		return
	}
	s.postCompleted(j, result)
	if j.runner != nil {
		set.running--
		s.unregister(j.runner)
	}
	j.leaveSet()
	s.fill(set)
}

func (s *Server) postCompleted(j *Job, result Phase) {
	body := s.message(jobCompleted, j)
	body["result"], body["finishTime"] = result, time.Now().UTC()
	s.post(j.set, body)
}

func (j *Job) leaveSet() {
	j.set.offered.remove(j)
	j.set.waiting.remove(j)
	j.set = nil
}

// message words a job event. Times that are not set go out as year 1, and the
// broker never sets queueTime.
func (s *Server) message(kind string, j *Job) object {
	owner, repository, _ := strings.Cut(j.spec.Repository, "/")
	m := object{
		"messageType": kind, "jobDisplayName": j.spec.Name, "requestLabels": j.spec.Labels,
		"ownerName": owner, "repositoryName": repository, "workflowRunId": j.runID(), "eventName": j.spec.Event,
		"jobWorkflowRef":     j.workflowRef(),
		"scaleSetAssignTime": j.state.AssignedAt.UTC(), "runnerAssignTime": j.state.StartedAt.UTC(),
	}
	if s.opts.Acquire {
		m["runnerRequestId"], m["queueTime"] = j.id, j.state.QueuedAt.UTC()
	} else {
		m["runnerRequestId"], m["queueTime"], m["jobId"] = 0, time.Time{}, uuid(j.id)
	}
	if j.runner != nil {
		m["runnerId"], m["runnerName"] = j.runner.id, j.runner.name
	}
	return m
}
