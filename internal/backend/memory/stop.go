package memory

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

var terminated = backend.Exit{Code: 143}

// A stopSignal is a worker's SIGTERM.
type stopSignal struct {
	caught atomic.Bool
	sent   chan struct{}
	send   func()
}

func newStopSignal() *stopSignal {
	sent := make(chan struct{})
	return &stopSignal{sent: sent, send: sync.OnceFunc(func() { close(sent) })}
}

// stopKey leads from a Runner's context to its *stopSignal.
type stopKey struct{}

// CatchStop is how a Runner handles SIGTERM. Given the Runner's
// context, it returns a channel that [Backend.Stop] closes. A Runner that has not
// called it is ended by Stop at once, with status 143. For any other context it returns nil.
func CatchStop(ctx context.Context) <-chan struct{} {
	sigterm, ok := ctx.Value(stopKey{}).(*stopSignal)
	if !ok {
		return nil
	}
	sigterm.caught.Store(true)
	return sigterm.sent
}

// Stop tells the worker's Runner to end, as [CatchStop] describes, and kills it after grace.
func (m *Backend) Stop(ctx context.Context, name string, grace time.Duration) error {
	w, err := m.find(ctx, "Stop", name)
	if err != nil {
		return err
	}
	if w.sigterm.caught.Load() {
		w.sigterm.send()
	} else {
		w.stop(terminated)
	}
	graceOver := time.After(grace)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.exited:
			return nil
		case <-graceOver:
			w.stop(killed)
		}
	}
}
