package scenario

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A slowAdmitter takes half a minute over each decision about a job.
type slowAdmitter struct{ admission.Admitter }

type slowMember struct{ admission.Member }

func (a slowAdmitter) Join(ctx context.Context, req admission.JoinRequest) (admission.Member, error) {
	member, err := a.Admitter.Join(ctx, req)
	return slowMember{member}, err
}

func (m slowMember) Sync(ctx context.Context, state admission.State) (admission.Decision, error) {
	if state.Pools[0].Jobs > 0 {
		timing.Sleep(ctx, 30*time.Second)
	}
	return m.Member.Sync(ctx, state)
}

func TestStatusSaysThatAJobWaitsForASlowAdmitter(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 2))
		config.Admitter = slowAdmitter{admission.InMemory()}
		m := w.start(config)
		waiting := w.queue("linux", 1, time.Second)
		pass(10 * time.Second)
		assert.Equal(t, lifecycle.ReasonAdmitter, m.pool("linux").Reason)
		assert.Contains(t, m.pool("linux").Detail, "admission has not answered")
		waiting.succeed(t, time.Minute)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
	})
}
