package peers

import (
	"context"
	"sync"
)

// A Group is this host and its peers.
type Group struct {
	// Name is this host's instance, or its name if it has none.
	Name string
	// Listen is the listen key as it is written. Empty means the default, which another manager may hold.
	Listen string
	// Peers may include this host, so that one config serves all.
	Peers []Peer
}

// An answer is what came of asking one peer.
type answer[T any] struct {
	peer  Peer
	value T
	err   error
	// own reports that the peer's address is this host's.
	own bool
}

// askAll asks every peer at once, for up to [Timeout]. The answers are in the order of the peers.
func askAll[T any](ctx context.Context, g Group, ask func(context.Context, Peer) (T, error)) []answer[T] {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	answers := make([]answer[T], len(g.Peers))
	var calls sync.WaitGroup
	for i, peer := range g.Peers {
		calls.Go(func() {
			own := isOwnAddress(ctx, g.Listen, peer.URL)
			value, err := ask(ctx, peer)
			answers[i] = answer[T]{peer: peer, value: value, err: err, own: own}
		})
	}
	calls.Wait()
	return answers
}

// withHostOnce puts this host's answer before those of its peers, and leaves out its own address.
func withHostOnce[T any](here answer[T], others []answer[T]) []answer[T] {
	all := []answer[T]{here}
	for _, a := range others {
		switch {
		case !a.own:
			all = append(all, a)
		case all[0].err != nil && a.err == nil: // this user has the token, and cannot read the state directory
			all[0] = answer[T]{value: a.value}
		}
	}
	return all
}
