package loop

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Status implements Manager.Status.
func (l *Loop) Status(ctx context.Context) (lifecycle.Status, error) {
	return ask(ctx, l, func() (lifecycle.Status, error) {
		status := lifecycle.Status{
			Time: l.now, Owner: l.owner, Instance: l.fleet.Instance, Started: l.startedAt, ShuttingDown: l.stopping,
			Pools: make([]lifecycle.PoolStatus, len(l.pools)), Kept: l.allKept(), Warnings: slices.Clone(l.fleet.Warnings),
		}
		for i, p := range l.pools {
			status.Pools[i] = l.poolStatus(p)
		}
		if l.admission.err == nil && l.admission.decision.Grants != nil {
			status.Budget = append([]admission.Usage{}, l.admission.decision.Budget...)
			for i, usage := range status.Budget {
				status.Budget[i].Holders = slices.Clone(usage.Holders)
			}
			status.Warnings = append(status.Warnings, l.admission.decision.Warnings...)
		}
		if l.store.err != nil {
			status.Warnings = append(status.Warnings, l.store.err.Error())
		}
		return status, nil
	})
}

func (l *Loop) poolStatus(p *pool) lifecycle.PoolStatus {
	s := lifecycle.PoolStatus{
		Profile: p.key.profile, Scope: p.key.scope, ScaleSet: p.set.Name, Labels: p.Spec.AllLabels(),
		Health: l.withAdmissionDetail(p, l.health(p)), Reconnects: p.report.Reconnects, CredentialExpires: p.report.CredentialExpires,
		Max: p.Capacity.Max, Window: p.Capacity.Window, Cost: maps.Clone(p.Cost()),
		Reserved: min(p.policy.Reserved, p.policy.Max), Withheld: p.grant.Withheld,
		Exits: maps.Clone(p.exits),
	}
	s.Warnings = p.warnings(s.Health)
	s.Withheld.Needs = maps.Clone(s.Withheld.Needs)
	if p.Open() && p.grant.Withheld.Reason != admission.TooLarge {
		s.Guarantee = p.grant.Guarantee
	}
	if !p.removed() {
		if free := l.stateOf(p.backend).disk.free; free != nil {
			s.FreeDisk = new(*free)
		}
	}
	s.Hot, s.Stopped = p.Targets()
	if waiting := p.Waiting(l.now); p.Demand.Known || waiting > 0 {
		s.Waiting = &waiting
	}
	s.Advertised = p.advertised()
	s.FullSince = p.fullness.Since()
	s.FullSeconds = p.fullness.Total(l.now).Seconds()
	s.HandedBack = p.HandedBack()
	if rev := p.Rollout.Serving(); rev != nil {
		s.Image = rev.Resolved.Image
		s.SpecHash = rev.Hash
	}
	if p.Listed || len(p.Workers) > 0 {
		s.Workers = make([]lifecycle.WorkerStatus, len(p.Workers))
	}
	for i, w := range p.Workers {
		s.Workers[i] = workerStatus(w)
	}
	if f := p.LastFailure; f != nil {
		s.LastFailure = &lifecycle.Failure{Time: f.At, Worker: f.Worker, Cause: f.Cause, Message: f.Message, Output: slices.Clone(f.Output)}
	}
	return s
}

func workerStatus(w *plan.Worker) lifecycle.WorkerStatus {
	s := lifecycle.WorkerStatus{
		Name: w.Name, State: w.State, Since: w.Since, Created: w.Created, SpecHash: w.Revision.Hash,
		Leased: w.Leased, Launched: w.Launched, JobStarted: w.JobStarted(), Exited: w.Ended, Cost: maps.Clone(w.Cost),
		Job: w.Job, Cause: w.Cause, Problem: cmp.Or(w.Problem, w.CallError),
	}
	s.Job.Labels = slices.Clone(s.Job.Labels)
	if w.Revision.Backend != nil { // of any other revision only the hash is known
		limits := w.Revision.Spec.Resources
		s.Resources = profile.Quantities{profile.CPUs: limits.CPUs, profile.Memory: float64(limits.Memory)}
		maps.DeleteFunc(s.Resources, func(_ string, limit float64) bool { return limit == 0 })
	}
	if w.HadJob() {
		s.Tier = w.Tier
	}
	if w.Exit != nil {
		s.ExitCode = new(w.Exit.Code)
	}
	return s
}
