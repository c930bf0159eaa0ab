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

// A holder is who has a scale set's message session.
type holder int

const (
	unasked  holder = iota // its runner group was not found
	untold                 // a manager runs here and does not say, and asking GitHub could lock it out
	noSet                  // there is no scale set yet
	nobody                 // it is free
	running                // the manager that runs here
	released               // the manager that runs here has closed it, to hand jobs back
	earlier                // a manager of this state directory that does not answer
	stranger               // anyone else
)

type sessionFacts struct {
	profile, set string
	holder       fact[holder]
}

// find takes a running manager's word, and otherwise asks GitHub.
func (s *sessionFacts) find(ctx context.Context, client *access.Client, group int64, m managerFacts) {
	scope := client.At.String()
	switch i := slices.IndexFunc(m.status.value.Pools, func(p lifecycle.PoolStatus) bool { return p.Scope == scope && p.ScaleSet == s.set }); {
	case i >= 0:
		s.holder.value = holderOf(m.status.value.Pools[i])
	case m.silent():
		s.holder.value = untold
	default:
		s.holder = learn(ctx, func(ctx context.Context) (holder, error) {
			return probe(ctx, client.Client, group, s.set, m.savedSession(scope, s.set))
		})
	}
}

func holderOf(p lifecycle.PoolStatus) holder {
	complains := func(lasting bool) bool {
		complaint := access.SessionConflict(p.ScaleSet, lasting).Error()
		return p.Detail == complaint || slices.Contains(p.Warnings, complaint)
	}
	switch {
	case complains(false), complains(true):
		return stranger
	case p.HandedBack && p.Advertised == 0:
		return released
	case p.Condition == lifecycle.Ready, p.Condition == lifecycle.Withheld && p.Reason != lifecycle.ReasonThrottled:
		return running
	}
	return untold
}

// probe opens a session and closes it again, as GitHub has no call that tells
// whether a set has one. It never polls, so it is given no job.
func probe(ctx context.Context, client *scaleset.Client, group int64, name, saved string) (holder, error) {
	set, found, err := client.FindSet(ctx, group, name)
	if !found {
		return noSet, err
	}
	if saved != "" {
		if ours, err := client.HasSession(ctx, set.ID, saved); ours || err != nil {
			return earlier, err
		}
	}
	if err := ctx.Err(); err != nil {
		return unasked, err
	}
	// A session whose id never arrives cannot be closed, so an interrupt waits for both calls.
	ctx = context.WithoutCancel(ctx)
	session, _, err := client.OpenSession(ctx, set.ID, "pitcrew doctor")
	switch {
	case errors.Is(err, scaleset.ErrTaken):
		return stranger, nil
	case session == nil:
		return unasked, err
	}
	if err := client.CloseSession(ctx, set.ID, session.ID); err != nil {
		return unasked, fmt.Errorf("%w: wait two minutes, for the session that doctor opened to lapse", err)
	}
	return nobody, nil
}

func judgeSession(client *access.Client, s sessionFacts) Finding {
	if s.holder.err != nil {
		return fromGitHub(Session, Unknown, client, s.holder.err)
	}
	switch s.holder.value {
	case untold:
		return Finding{Check: Session, Verdict: Unknown, Detail: "the manager is not serving the pool, and asking GitHub could lock it out",
			Remedy: "run doctor again once `pitcrew status` shows the pool ready"}
	case noSet:
		return pass(Session, "the scale set is yet to be made, so nobody holds its message session")
	case nobody:
		return pass(Session, "nobody holds the message session")
	case running:
		return pass(Session, "the running manager holds the message session")
	case released:
		return pass(Session, "the running manager has closed the message session until it has room, so that jobs wait on GitHub")
	case earlier:
		return pass(Session, "the message session is that of this installation's last manager, and the next start closes it")
	case stranger:
		return Finding{Check: Session, Verdict: Fault, Detail: "another manager holds the message session",
			Remedy: "stop it, or give each host its own `instance`; the session of one that has crashed lapses within two minutes"}
	}
	return skip(RunnerGroup, Session)[0]
}
