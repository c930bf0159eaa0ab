package githubtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestMessageComesAgainUntilItIsAcknowledged(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		c.job()
		first := c.want(200, set.poll(1))
		start := time.Now()
		c.want(202, set.pollFrom(c.Context(), first.MessageID, 1))
		assert.Equal(c, 50*time.Second, time.Since(start))

		c.want(204, set.onSession("DELETE"))
		set.session = set.open()
		assert.Equal(c, 1, set.session.assigned())
		assert.Equal(c, first.raw, set.receive(1).raw)
		c.want(202, set.poll(1))

		c.Redeliver("pool")
		assert.Equal(c, first.raw, set.pollFrom(c.Context(), first.MessageID, 1).raw)
	})
}

func TestBacklogIsCutAtFifty(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	set := c.pool()
	for range 70 {
		c.job()
	}
	first := set.receive(100)
	assert.Len(t, first.events(), 50)
	assert.Equal(t, 70, first.assigned())
	assert.Len(t, set.receive(100).events(), 20)
}

func TestOldCursorHidesMessagesOnceIDsRestart(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		c.job()
		cursor := set.receive(2).MessageID
		c.RestartMessageIDs("pool")
		c.job()
		c.want(202, set.pollFrom(c.Context(), cursor, 2))
		assert.Equal(c, 2, set.receive(2).assigned())
	})
}

func TestMessagesCanBeHeldDelayedAndInvented(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set, job := c.pool(), c.job()
		release, _ := c.HoldMessages("pool")
		c.want(202, set.poll(1))
		assert.Equal(c, githubtest.Assigned, job.State().Phase)
		release()
		assert.Equal(c, []string{"JobAssigned"}, set.receive(1).kinds())

		c.DelayMessages("pool", 7*time.Second)
		c.PostEvent("pool", githubtest.Event{Type: "JobCompleted", Runner: "stranger", Result: "failed"})
		start := time.Now()
		stray := set.receive(1)
		assert.Equal(c, 7*time.Second, time.Since(start))
		assert.Equal(c, "stranger", stray.events()[0].RunnerName)
		assert.Equal(c, 1, stray.assigned())
	})
}

func TestLateJobStartedWaitsForTheNextPoll(t *testing.T) {
	simulate(t, githubtest.Options{LateJobStarted: true}, func(c client) {
		set := c.pool()
		c.job()
		set.receive(1)
		poll := set.openPoll()
		set.start("r1")
		c.want(202, <-poll)
		assert.Equal(c, []string{"JobStarted"}, set.receive(1).kinds())
	})
}
