package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A sessionHolder is who has a scale set's message session.
type sessionHolder int

const (
	holderNotChecked     sessionHolder = iota // its runner group was not found
	holderUnknown                             // a local manager does not report it, and asking GitHub could lock it out
	noScaleSet                                // there is no scale set yet
	sessionFree                               // it is free
	heldByManager                             // the manager that runs here
	releasedByManager                         // the manager that runs here has closed it, to hand jobs back
	heldByEarlierManager                      // a manager of this state directory that does not answer
	heldByOther                               // anyone else
)

type sessionFacts struct {
	profile, set string
	holder       result[sessionHolder]
}

// findHolder uses a running manager's status if there is one, and otherwise asks GitHub.
func (s *sessionFacts) findHolder(ctx context.Context, client *access.Client, group int64, m managerFacts) {
	scope := client.At.String()
	i := slices.IndexFunc(m.status.value.Pools, func(p lifecycle.PoolStatus) bool { return p.Scope == scope && p.ScaleSet == s.set })
	switch {
	case i >= 0:
		s.holder.value = holderOf(m.status.value.Pools[i])
	case m.unresponsive():
		s.holder.value = holderUnknown
	default:
		s.holder = withTimeout(ctx, func(ctx context.Context) (sessionHolder, error) {
			return probeSession(ctx, client.Client, group, s.set, m.savedSession(scope, s.set))
		})
	}
}

func holderOf(p lifecycle.PoolStatus) sessionHolder {
	reportsConflict := func(lasting bool) bool {
		conflict := access.SessionConflict(p.ScaleSet, lasting).Error()
		return p.Detail == conflict || slices.Contains(p.Warnings, conflict)
	}
	switch {
	case reportsConflict(false), reportsConflict(true):
		return heldByOther
	case p.HandedBack && p.Advertised == 0:
		return releasedByManager
	case p.Condition == lifecycle.Ready, p.Condition == lifecycle.Withheld && p.Reason != lifecycle.ReasonThrottled:
		return heldByManager
	}
	return holderUnknown
}

// probeSession opens a session and closes it again, because GitHub has no call that shows
// whether a set has one. It never polls, so it is given no job.
func probeSession(ctx context.Context, client *scaleset.Client, group int64, name, saved string) (sessionHolder, error) {
	set, found, err := client.FindSet(ctx, group, name)
	if !found {
		return noScaleSet, err
	}
	if saved != "" {
		if ours, err := client.HasSession(ctx, set.ID, saved); ours || err != nil {
			return heldByEarlierManager, err
		}
	}
	if err := ctx.Err(); err != nil {
		return holderNotChecked, err
	}
	// A session whose id never arrives cannot be closed, so an interrupt waits for both calls.
	ctx = context.WithoutCancel(ctx)
	session, _, err := client.OpenSession(ctx, set.ID, "pitcrew doctor")
	switch {
	case errors.Is(err, scaleset.ErrTaken):
		return heldByOther, nil
	case session == nil:
		return holderNotChecked, err
	}
	if err := client.CloseSession(ctx, set.ID, session.ID); err != nil {
		return holderNotChecked, fmt.Errorf("%w: wait two minutes, for the session that doctor opened to expire", err)
	}
	return sessionFree, nil
}

func judgeSession(client *access.Client, s sessionFacts) Finding {
	if s.holder.err != nil {
		return fromGitHub(Session, Unknown, client, s.holder.err)
	}
	switch s.holder.value {
	case holderUnknown:
		return Finding{Check: Session, Verdict: Unknown, Detail: "the manager is not serving the pool, and asking GitHub could lock it out",
			Remedy: "run doctor again once `pitcrew status` shows the pool ready"}
	case noScaleSet:
		return pass(Session, "the scale set does not exist yet, so nobody holds its message session")
	case sessionFree:
		return pass(Session, "nobody holds the message session")
	case heldByManager:
		return pass(Session, "the running manager holds the message session")
	case releasedByManager:
		return pass(Session, "the running manager has closed the message session until it has room, so that jobs wait on GitHub")
	case heldByEarlierManager:
		return pass(Session, "the message session belongs to this installation's previous manager, and the next start will close it")
	case heldByOther:
		return Finding{Check: Session, Verdict: Fault, Detail: "another manager holds the message session",
			Remedy: "stop it, or give each host its own `instance`; a crashed manager's session expires within two minutes"}
	}
	return skip(RunnerGroup, Session)[0]
}
