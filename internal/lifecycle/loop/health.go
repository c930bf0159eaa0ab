package loop

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// health gives the first thing that stands between a pool's jobs and a runner.
func (l *Loop) health(p *pool) lifecycle.Health {
	switch {
	case l.stopping:
		return lifecycle.Health{Condition: lifecycle.Draining, Reason: lifecycle.ReasonShutdown, Detail: "the manager is stopping"}
	case p.removed():
		return lifecycle.Health{Condition: lifecycle.Draining, Reason: lifecycle.ReasonRemoved, Detail: "no longer in the config"}
	case p.Mode == plan.Paused:
		return lifecycle.Health{Condition: lifecycle.Paused, Reason: lifecycle.ReasonPaused, Detail: "by the operator"}
	case p.Capacity.Max == 0:
		return lifecycle.Health{Condition: lifecycle.Paused, Reason: lifecycle.ReasonPaused, Detail: "max is 0"}
	}
	if h, found := l.obstacle(p); found {
		return h
	}
	switch {
	case p.Rollout.Newest == nil && p.resolving != nil && p.resolving.progress != "":
		return lifecycle.Health{Condition: lifecycle.Connecting, Reason: lifecycle.ReasonStarting, Detail: p.resolving.progress}
	case !p.Listed || p.Rollout.Newest == nil:
		return lifecycle.Health{Condition: lifecycle.Connecting, Reason: lifecycle.ReasonStarting, Detail: "waiting for the backend and the image"}
	case l.awaitsHostSize():
		return lifecycle.Health{Condition: lifecycle.Connecting, Reason: lifecycle.ReasonStarting, Detail: "waiting for a backend to report the host's size"}
	case !p.Demand.Known && !p.HandedBack():
		return lifecycle.Health{Condition: lifecycle.Connecting, Reason: lifecycle.ReasonStarting, Detail: "waiting for GitHub"}
	case p.claim.Jobs > 0 && p.grant.Withheld.Reason != "":
		return lifecycle.Health{Condition: lifecycle.Withheld, Reason: p.grant.Withheld.Reason}
	case p.Demand.Relabelling:
		return lifecycle.Health{Condition: lifecycle.Draining, Reason: lifecycle.ReasonRelabelling, Detail: "the labels have changed, so the scale set is replaced once its jobs end"}
	}
	return p.readiness(p.Waiting(l.now))
}

// withAdmissionDetail fills in admission's explanation, which costs too much to write at every step.
func (l *Loop) withAdmissionDetail(p *pool, h lifecycle.Health) lifecycle.Health {
	if h.Condition == lifecycle.Withheld && h.Detail == "" {
		h.Detail = p.grant.Withheld.Describe(l.admission.decision.Budget)
	}
	return h
}

// obstacle returns what is broken, or is holding the pool back from outside admission.
func (l *Loop) obstacle(p *pool) (lifecycle.Health, bool) {
	s := l.stateOf(p.backend)
	serving := p.Rollout.Serving()
	switch {
	case s.err != nil:
		return lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonBackend, Detail: s.err.Error(), RetryAt: s.retry.Until}, true
	case s.size.err != nil && l.awaitsHostSize():
		return lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonBackend, Detail: s.size.err.Error()}, true
	case serving == nil && p.Rollout.Err != nil:
		return lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonImage, Detail: p.Rollout.Err.Error(), RetryAt: p.Rollout.ResolveBackoff.Until}, true
	case errors.Is(p.report.Err, github.ErrThrottled):
		return lifecycle.Health{Condition: lifecycle.Withheld, Reason: lifecycle.ReasonThrottled, Detail: p.report.Err.Error()}, true
	case p.report.Err != nil:
		return lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonGitHub, Detail: p.report.Err.Error()}, true
	case l.admission.err != nil:
		return lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonAdmitter, Detail: l.admission.err.Error(), RetryAt: l.admission.retry.Until}, true
	case s.disk.room == plan.Low:
		return lifecycle.Health{Condition: lifecycle.Withheld, Reason: lifecycle.ReasonLowDisk, Detail: s.disk.lowSpaceMessage(l.fleet.MinFreeDisk)}, true
	case p.grant.Withheld.Reason != "" && p.claim.Jobs+p.claim.Warm > 0:
		// It would try again, and only admission is in the way.
	case p.Hold.Full():
		return lifecycle.Health{Condition: lifecycle.Withheld, Reason: lifecycle.ReasonNoRoom, Detail: p.Hold.Err.Error(), RetryAt: p.Hold.Until}, true
	case p.Hold.Throttled():
		return lifecycle.Health{Condition: lifecycle.Withheld, Reason: lifecycle.ReasonThrottled, Detail: p.Hold.Err.Error(), RetryAt: p.Hold.Until}, true
	case p.Hold.Err != nil:
		return lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonGitHub, Detail: p.Hold.Err.Error(), RetryAt: p.Hold.Until}, true
	case serving != nil && serving.StartBackoff.Failures > 0:
		return lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonWorker, Detail: serving.Problem, RetryAt: serving.StartBackoff.Until}, true
	}
	return lifecycle.Health{}, false
}

// readiness explains the jobs that wait in a pool with nothing in their way.
func (p *pool) readiness(waiting int) lifecycle.Health {
	idle := slices.ContainsFunc(p.Workers, func(w *plan.Worker) bool { return w.State == lifecycle.Idle })
	switch {
	case waiting == 0:
		return lifecycle.Health{Condition: lifecycle.Ready}
	case idle || waiting <= p.Demand.Phantom:
		return lifecycle.Health{Condition: lifecycle.Ready, Reason: lifecycle.ReasonUntaken, Detail: "GitHub has not handed the job to a connected worker"}
	}
	return lifecycle.Health{Condition: lifecycle.Ready, Reason: lifecycle.ReasonStarting, Detail: "workers are starting"}
}

// warnings lists the faults that a pool serves in spite of.
func (p *pool) warnings(h lifecycle.Health) []string {
	warnings := slices.Clone(p.report.Warnings)
	if err := p.report.Err; err != nil && err.Error() != h.Detail {
		warnings = append(warnings, err.Error()) // a second fault, behind the one that health gives
	}
	r := &p.Rollout
	if r.Newest != nil {
		warnings = append(warnings, r.Newest.Resolved.Warnings...)
	}
	if r.Err != nil && r.Serving() != nil {
		warnings = append(warnings, "the last working image is still in use: "+r.Err.Error())
	}
	if r.FellBack() {
		warnings = append(warnings, "workers cannot start with the new settings, so the last working ones are still in use: "+r.Newest.Problem)
	}
	if r.SelfUpdate() {
		warnings = append(warnings, "GitHub refuses the image's runner as outdated and there is no newer image, so each runner updates itself first: use a newer image")
	}
	if p.Demand.Phantom > 0 {
		warnings = append(warnings, "GitHub reports jobs but does not hand them to any connected worker; they get only spare capacity")
	}
	if p.NoCredential && len(p.Workers) > 0 {
		warnings = append(warnings, fmt.Sprintf("there is no longer a credential for %s, so its workers stay until they exit or are removed by force", p.key.scope))
	}
	return warnings
}
