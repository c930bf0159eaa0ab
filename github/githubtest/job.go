package githubtest

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A JobSpec describes a job.
type JobSpec struct {
	// Repository is OWNER/NAME.
	Repository string
	// Labels is the job's runs-on. A set must have them all, in any case.
	Labels []string
	// Name is the display name. Empty means "build".
	Name string
	// Duration is how long it runs. Zero means until [Job.Finish].
	Duration time.Duration
	// Result is how it ends: Succeeded, Failed or Canceled. Empty means Succeeded.
	Result Phase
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
}

const (
	jobAvailable = "JobAvailable"
	jobAssigned  = "JobAssigned"
	jobStarted   = "JobStarted"
	jobCompleted = "JobCompleted"
)

// Queue adds a job. It panics if spec has no OWNER/NAME, no label, or a Result
// that a job cannot have.
func (s *Server) Queue(spec JobSpec) *Job {
	if strings.Count(spec.Repository, "/") != 1 || len(spec.Labels) == 0 {
		panic("githubtest: a JobSpec needs a Repository, as OWNER/NAME, and at least one label")
	}
	spec.Labels = slices.Clone(spec.Labels)
	spec.Name = cmp.Or(spec.Name, "build")
	spec.Result = cmp.Or(spec.Result, Succeeded)
	if !slices.Contains([]Phase{Succeeded, Failed, Canceled}, spec.Result) {
		panic("githubtest: a JobSpec's Result must be Succeeded, Failed or Canceled, not " + spec.Result)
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
	j.state.Phase, j.state.Runner, j.state.StartedAt = Running, rn.name, time.Now()
	j.next.stop()
	s.post(j.set, s.message(jobStarted, j))
	rn.link.send(step{Kind: stepRunning, Job: j.spec.Name})
	switch {
	case rn.fault == CrashInJob:
		rn.link.send(step{Kind: stepKilled}) // the job is lost when the runner hangs up
	case j.finished:
		s.end(j, j.spec.Result)
	case j.spec.Duration > 0:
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
	j.state.Phase, j.state.FinishedAt = phase, time.Now()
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
		rn.link.send(step{Kind: stepCompleted, Job: j.spec.Name, Result: phase})
		if rn.fault != HangAfterJob {
			rn.link.send(step{Kind: stepDone})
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
		"ownerName": owner, "repositoryName": repository, "workflowRunId": 30_000_000_000 + j.id, "eventName": "push",
		"jobWorkflowRef":     j.spec.Repository + "/.github/workflows/ci.yml@refs/heads/main",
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
