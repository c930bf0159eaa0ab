package github

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// fewRetries is how often a call that someone waits for is repeated after a passing fault.
	fewRetries = 4
	// slowRetry is the least wait after a fault that needs the operator.
	slowRetry = 30 * time.Second
	// optionalCallTimeout bounds a call that jobs wait behind but can do without.
	optionalCallTimeout = 5 * time.Second
)

// newBackOff returns waits that grow without end to between 9 and 15 s.
func newBackOff() backoff.BackOff {
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(200*time.Millisecond), backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0.25),
		backoff.WithMaxInterval(12*time.Second), backoff.WithMaxElapsedTime(0),
	)
}

// retryDelay returns how long to wait after err.
func retryDelay(err error, delays backoff.BackOff) time.Duration {
	if e, ok := errors.AsType[*scaleset.Error](err); ok && !e.RetryAt.IsZero() {
		return time.Until(e.RetryAt) + rand.N(250*time.Millisecond)
	}
	if access.Lasting(err) && !raced(err) {
		return slowRetry + rand.N(slowRetry/4)
	}
	return delays.NextBackOff()
}

// raced reports that something came or went on GitHub's side, which the next attempt takes into account.
func raced(err error) bool {
	return errors.Is(err, scaleset.ErrGone) || errors.Is(err, scaleset.ErrTaken)
}

func throttled(err error) bool {
	e, ok := errors.AsType[*scaleset.Error](err)
	return ok && e.Throttled
}

// withRetries repeats call a few times after passing faults, and waits out rate
// limits for as long as ctx allows. Its error is ready for the operator.
func (l *listener) withRetries(ctx context.Context, call func() error) error {
	delays := newBackOff()
	for retries := 0; ; {
		err := call()
		switch {
		case err == nil:
			return nil
		case throttled(err):
		case ctx.Err() != nil, access.Lasting(err) && !raced(err), retries == fewRetries:
			return l.scope.explain(err)
		default:
			retries++
		}
		if !timing.Sleep(ctx, retryDelay(err, delays)) {
			return fmt.Errorf("%w (%w)", l.scope.explain(err), ctx.Err())
		}
	}
}

// lingerGrace is how long a call that is better finished than abandoned outlives its context.
const lingerGrace = time.Second
