// Package alert tells a webhook when a manager needs its operator, and when that is over.
package alert

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// interval is the time between two decisions.
	interval = 15 * time.Second
	// farewell is how long the last alerts may hold up a shutdown.
	farewell = 3 * time.Second
	// outboxSize is how many alerts wait for a webhook that is down.
	outboxSize = 256
)

// An Alerter is a lifecycle.Observer that sends alerts while Run runs.
type Alerter struct {
	config  Config
	webhook *webhook
	outbox  chan notice

	mu    sync.Mutex
	watch *watch
}

// New checks c. It does no I/O.
func New(c Config) (*Alerter, error) {
	c.URL = profile.NewSecret(strings.TrimSpace(c.URL.Reveal()))
	c.Format = cmp.Or(c.Format, JSON)
	c.WithheldAfter = cmp.Or(c.WithheldAfter, 15*time.Minute)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if len(c.On) == 0 {
		c.On = Kinds()
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	return &Alerter{config: c, webhook: newWebhook(c), outbox: make(chan notice, outboxSize), watch: newWatch(c.On, c.WithheldAfter)}, nil
}

// Observe notes an event for the next decision. It never waits for the webhook.
func (a *Alerter) Observe(e lifecycle.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watch.hear(e)
}

// Run sends alerts until ctx ends, and then takes up to 3 seconds over those
// that are still due. End ctx after the manager has stopped. Call Run once.
func (a *Alerter) Run(ctx context.Context) {
	sending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var sender sync.WaitGroup
	sender.Go(func() {
		for n := range a.outbox {
			if a.config.History != nil {
				awaitOutput(ctx, n)
				n = withFailedSteps(sending, a.config.History, n)
			}
			a.webhook.deliver(sending, n)
		}
	})

	for tick := time.Tick(interval); ctx.Err() == nil; {
		select {
		case <-tick:
			a.decide(a.look(ctx))
		case <-ctx.Done():
		}
	}

	a.decide(view{now: time.Now(), last: true})
	close(a.outbox)
	defer time.AfterFunc(farewell, abandon).Stop()
	sender.Wait()
}

func (a *Alerter) look(ctx context.Context) (v view) {
	ctx, cancel := context.WithTimeout(ctx, interval)
	defer cancel()
	v.now = time.Now()
	if status, err := a.config.Status(ctx); err == nil {
		v.status = &status
	}
	if a.config.ForwardingLag != nil {
		if lag, err := a.config.ForwardingLag(ctx); err == nil {
			v.lag = &lag
		}
	}
	return v
}

func (a *Alerter) decide(v view) {
	a.mu.Lock()
	due := a.watch.decide(v)
	a.mu.Unlock()
	for _, n := range due {
		a.post(n)
	}
}

// post puts a notice in the outbox. The oldest gives way, so that an alert's latest state is the one that arrives.
func (a *Alerter) post(n notice) {
	for {
		select {
		case a.outbox <- n:
			return
		default:
		}
		select {
		case old := <-a.outbox:
			a.config.Logger.Warn("alert dropped: too many alerts are waiting for the webhook", "alert", old.title())
		default:
		}
	}
}
