package peers

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// pageWait is how long a page waits for a peer before it shows what was last heard.
	pageWait = 500 * time.Millisecond
	// maxAnswerAge is how long an answer can stand in for the next.
	maxAnswerAge = 2 * Timeout
)

var errNoAnswerYet = errors.New("it has not answered yet")

// A Poller gets the hosts for a page that updates itself, in a running manager. A slow peer does not
// hold the page up, and has one call at a time, however many pages are open. The zero value is ready to use.
type Poller struct {
	// ask is nil outside tests.
	ask func(context.Context, Group, Peer) statusAnswer

	mu sync.Mutex
	// latest holds the last call to each peer, by its URL.
	latest map[string]*call
}

// A call is one request for a peer's status.
type call struct {
	started time.Time
	// standIn is shown until it is done.
	standIn statusAnswer
	// done is closed once answer and ended are set.
	done   chan struct{}
	answer statusAnswer
	ended  time.Time
}

// Hosts is like [Group.Hosts], but for a peer that is slow to answer it gives the answer before, if that is recent.
func (p *Poller) Hosts(ctx context.Context, g Group, local StatusFunc) []Host {
	return g.hostsOf(ctx, local, func() (answers []statusAnswer) {
		for _, c := range p.calls(context.WithoutCancel(ctx), g) {
			answers = append(answers, c.await())
		}
		return answers
	})
}

// calls returns a call that is under way for each peer, and forgets the peers that have left the group.
func (p *Poller) calls(ctx context.Context, g Group) (all []*call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.latest
	p.latest = map[string]*call{}
	for _, peer := range g.Peers {
		c := before[peer.URL]
		if c == nil || c.isDone() {
			c = p.start(ctx, g, peer, c)
		}
		p.latest[peer.URL] = c
		all = append(all, c)
	}
	return all
}

// start begins a call that outlasts the page that asked for it. The previous call is done, or nil.
func (p *Poller) start(ctx context.Context, g Group, peer Peer, previous *call) *call {
	c := &call{started: time.Now(), standIn: statusAnswer{peer: peer, err: errNoAnswerYet}, done: make(chan struct{})}
	if previous != nil && time.Since(previous.ended) < maxAnswerAge {
		c.standIn = previous.answer
	}
	ask := p.ask
	if ask == nil {
		ask = askUnlessOwn
	}
	go func() {
		ctx, cancel := context.WithTimeout(ctx, Timeout)
		defer cancel()
		c.answer = ask(ctx, g, peer)
		c.ended = time.Now()
		close(c.done)
	}()
	return c
}

// askUnlessOwn spares a running manager a call to itself.
func askUnlessOwn(ctx context.Context, g Group, peer Peer) statusAnswer {
	if isOwnAddress(ctx, g.Listen, peer.URL) {
		return statusAnswer{peer: peer, own: true, err: errNoAnswerYet}
	}
	status, err := getStatus(ctx, peer)
	return statusAnswer{peer: peer, value: status, err: err}
}

func (c *call) isDone() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *call) await() statusAnswer {
	select {
	case <-c.done:
	case <-time.After(time.Until(c.started.Add(pageWait))):
	}
	if c.isDone() {
		return c.answer
	}
	return c.standIn
}
