package admission

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
)

var errClosed = errors.New("the member has been closed")

// InMemory returns an admitter for the managers of one process.
func InMemory() Admitter { return &memory{members: map[string]*memoryMember{}} }

type memory struct {
	mu      sync.Mutex
	ledger  ledger
	members map[string]*memoryMember
}

type memoryMember struct {
	*memory
	owner   string
	changed signal
}

// signal holds one notice, however many are sent.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (m *memory) Join(_ context.Context, req JoinRequest) (Member, error) {
	if err := checkOwner(req.Owner); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.members[req.Owner] != nil {
		return nil, fmt.Errorf("owner %s has already joined", req.Owner)
	}
	member := &memoryMember{memory: m, owner: req.Owner, changed: make(signal, 1)}
	m.members[req.Owner] = member
	return member, nil
}

func (m *memoryMember) Sync(ctx context.Context, s State) (Decision, error) {
	return m.sync(ctx, s, (*entry).replace)
}

// SyncActive is Sync for a state that may leave out pools which have a policy, and neither demand nor leases.
// It decides as if they were there. A manager calls it, so that a job does not cost more for each idle pool.
func (m *memoryMember) SyncActive(ctx context.Context, s State) (Decision, error) {
	return m.sync(ctx, s, (*entry).replaceActive)
}

func (m *memoryMember) sync(ctx context.Context, s State, replace func(*entry, State)) (Decision, error) {
	if err := s.checkCounts(); err != nil {
		return Decision{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.members[m.owner] != m {
		return Decision{}, errClosed
	}
	if err := ctx.Err(); err != nil {
		return Decision{}, err
	}
	e := m.ledger.entry(m.owner)
	before := *e
	replace(e, s)
	decision := m.ledger.decide(e)
	if len(m.members) > 1 && !reflect.DeepEqual(before, *e) {
		m.tellOthers()
	}
	return decision, nil
}

func (m *memoryMember) Changed() <-chan struct{} { return m.changed }

func (m *memoryMember) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.members[m.owner] == m {
		delete(m.members, m.owner)
		m.ledger.leave(m.owner)
		m.tellOthers()
	}
	return nil
}

func (m *memoryMember) tellOthers() {
	for _, other := range m.members {
		if other != m {
			other.changed.send()
		}
	}
}
