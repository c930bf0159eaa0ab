package admission

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

const (
	// A member that waits for room, or could give some, looks at the ledger this often.
	fastPoll = 20 * time.Millisecond
	// Any other has only its advertised capacity to correct.
	slowPoll = 500 * time.Millisecond
	// renewEvery is how often a member is asked to Sync, to show that it is not stuck.
	renewEvery = stuckAfter / 3
	// joinTimeout outlasts another member's brief test of the owner's lock.
	joinTimeout  = 500 * time.Millisecond
	closeTimeout = 3 * time.Second
)

// FileLock returns an admitter that shares one budget among the processes that
// name the same folder, which must be on a local disk.
//
// A process that dies loses its demand at once, and one that is stuck after 30
// seconds. Their leases stay charged until they return, or until [Forget].
// A Sync fails if another process keeps the ledger locked for three seconds.
func FileLock(dir string) Admitter { return lockDir(dir) }

type fileMember struct {
	dir       lockDir
	owner     string
	ownerLock *flock.Flock
	changed   signal
	// awaited are the owners that were running when the folder was emptied, each
	// with the time until which it may come back. Only Sync uses it.
	awaited map[string]time.Time

	seen    atomic.Pointer[view]
	synced  signal
	closed  atomic.Bool
	stop    context.CancelFunc
	stopped chan struct{}
}

// view is what a member's last decision rested on.
type view struct {
	at       time.Time
	ledger   []byte
	others   map[string]presence
	pollFast bool
}

func (d lockDir) Join(ctx context.Context, req JoinRequest) (Member, error) {
	if err := checkOwner(req.Owner); err != nil {
		return nil, err
	}
	if err := d.create(); err != nil {
		return nil, err
	}
	m := &fileMember{
		dir: d, owner: req.Owner, awaited: map[string]time.Time{},
		changed: make(signal, 1), synced: make(signal, 1), stopped: make(chan struct{}),
	}
	if err := m.lockOwnerFile(ctx); err != nil {
		return nil, err
	}
	if err := os.Truncate(m.ownerLock.Path(), 0); err != nil {
		return nil, errors.Join(err, m.ownerLock.Close())
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	m.stop = stop
	go m.watch(watching)
	return m, nil
}

func (m *fileMember) lockOwnerFile(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	ownerLock := m.dir.newLock(m.owner + ownerSuffix)
	switch _, err := ownerLock.TryLockContext(bounded, lockRetry); {
	case err == nil:
		m.ownerLock = ownerLock
		return nil
	case bounded.Err() != nil && ctx.Err() == nil:
		return fmt.Errorf("owner %s has already joined through %s: if you copied a state directory, remove state.json from the copy", m.owner, m.dir)
	default:
		return fmt.Errorf("lock %s: %w", ownerLock.Path(), err)
	}
}

// renew shows that the owner is answering. If the folder has been emptied, it takes its lock again.
func (m *fileMember) renew(ctx context.Context) error {
	path := m.ownerLock.Path()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || !m.ownerLock.Locked() {
		m.awaitOthers()
		if err := errors.Join(m.ownerLock.Close(), m.lockOwnerFile(ctx)); err != nil {
			return err
		}
	}
	return errors.Join(os.Truncate(path, 1), os.Chtimes(path, time.Now(), time.Now()))
}

// awaitOthers remembers who was running, as an emptied folder no longer tells.
func (m *fileMember) awaitOthers() {
	seen := m.seen.Load()
	if seen == nil {
		return
	}
	for owner, was := range seen.others {
		if was != gone {
			m.awaited[owner] = time.Now().Add(stuckAfter)
		}
	}
}

// unaccounted names the owners that may hold leases which a ledger lacks.
func (m *fileMember) unaccounted(l *ledger) ([]string, error) {
	maps.DeleteFunc(m.awaited, func(owner string, until time.Time) bool { return l.has(owner) || time.Now().After(until) })
	owners, err := m.dir.unaccounted(l)
	owners = slices.AppendSeq(owners, maps.Keys(m.awaited))
	slices.Sort(owners)
	return slices.Compact(owners), err
}

func (m *fileMember) Sync(ctx context.Context, s State) (Decision, error) {
	if m.closed.Load() {
		return Decision{}, errClosed
	}
	if err := s.validate(); err != nil {
		return Decision{}, err
	}
	var decision Decision
	seen := &view{at: time.Now(), others: map[string]presence{}}
	content, err := m.dir.update(ctx, func(l *ledger) error {
		if m.closed.Load() {
			return errClosed
		}
		if err := m.renew(ctx); err != nil {
			return err
		}
		l.entry(m.owner)
		unaccounted, err := m.unaccounted(l)
		if err != nil {
			return err
		}
		for _, owner := range unaccounted {
			seen.others[owner] = m.dir.presence(owner)
		}
		for _, e := range l.Members {
			if e.Owner != m.owner {
				e.presence = m.dir.presence(e.Owner)
				seen.others[e.Owner] = e.presence
			}
		}
		if len(unaccounted) > 0 {
			decision = withholdAll(l.sync(m.owner, withoutDemand(s)), s, unaccounted)
		} else {
			decision = l.sync(m.owner, s)
		}
		return nil
	})
	if err != nil {
		return Decision{}, err
	}
	seen.ledger = content
	seen.pollFast = slices.ContainsFunc(s.Pools, dependsOnOthers)
	m.seen.Store(seen)
	m.synced.send()
	return decision, nil
}

// dependsOnOthers reports whether other members' decisions and a pool's own can depend on each other.
func dependsOnOthers(p Pool) bool {
	return p.Jobs+p.Warm > 0 || slices.ContainsFunc(p.Leases, func(l Leases) bool { return l.Spare+l.Leaving > 0 })
}

// withholdAll explains a decision that was made without the member's demand.
func withholdAll(d Decision, s State, unaccounted []string) Decision {
	for i, p := range s.Pools {
		if p.Jobs+p.Warm > 0 {
			d.Grants[i].Withheld = Withheld{Reason: Unaccounted}
		}
	}
	d.Warnings = append(d.Warnings, "no worker starts until these owners have reported what they use: "+strings.Join(unaccounted, ", "))
	return d
}

func (m *fileMember) Changed() <-chan struct{} { return m.changed }

// watch signals when another Sync is due. It polls, as no file event announces a process's death.
func (m *fileMember) watch(ctx context.Context) {
	defer close(m.stopped)
	var told *view
	for {
		var look <-chan time.Time
		switch seen := m.seen.Load(); {
		case seen == told:
		case seen.pollFast:
			look = time.After(fastPoll)
		default:
			look = time.After(slowPoll)
		}
		select {
		case <-ctx.Done():
			return
		case <-m.synced:
		case <-look:
			if seen := m.seen.Load(); m.outdated(seen) {
				told = seen
				m.changed.send()
			}
		}
	}
}

func (m *fileMember) outdated(seen *view) bool {
	content, _ := os.ReadFile(m.dir.path(ledgerFile)) // Sync reports what is wrong with it
	if !slices.Equal(content, seen.ledger) || time.Since(seen.at) > renewEvery {
		return true
	}
	for owner, was := range seen.others {
		if m.dir.presence(owner) != was {
			return true
		}
	}
	return false
}

func (m *fileMember) Close() error {
	if m.closed.Swap(true) {
		return nil
	}
	m.stop()
	<-m.stopped
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_, err := m.dir.update(ctx, func(l *ledger) error {
		if l.leave(m.owner) {
			return nil
		}
		return m.dir.removeOwnerFile(m.owner)
	})
	return errors.Join(err, m.ownerLock.Close())
}
