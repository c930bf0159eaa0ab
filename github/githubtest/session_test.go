package githubtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestAbandonedSessionBlocksTheNextUntilItLapses(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		for range 3 {
			c.want(202, set.poll(4))
		}
		time.Sleep(89 * time.Second)
		assert.Equal(c, 4, c.ScaleSets()[0].Capacity)
		c.refused(409, "SessionConflictException", set.open())
		time.Sleep(2 * time.Second)
		assert.False(c, c.ScaleSets()[0].Session)
		c.refused(400, "SessionExpiredException", set.onSession("DELETE"))

		set.session = c.want(200, set.open())
		c.want(204, set.onSession("DELETE"))
		c.want(200, set.open())
	})
}

func TestRefreshReplacesAnExpiredQueueToken(t *testing.T) {
	simulate(t, githubtest.Options{QueueTokenTTL: time.Minute}, func(c client) {
		set := c.pool()
		assert.Contains(c, set.session.raw, `"status":"online"`)
		time.Sleep(time.Minute)
		c.want(401, set.poll(1))
		set.session = c.want(200, set.onSession("PATCH"))
		assert.Contains(c, set.session.raw, `"status":1`)
		c.want(202, set.poll(1))

		poll := set.openPoll()
		c.ExpireQueueTokens()
		c.want(401, <-poll)
	})
}

func TestForgottenSessionCannotBeRefreshed(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		poll := set.openPoll()
		c.ForgetSessions()
		c.want(401, <-poll)
		c.refused(404, "RunnerAdminException", set.onSession("PATCH"))
		c.BlankQueueURL(true)
		assert.Empty(c, c.want(200, set.open()).MessageQueueURL)
	})
}
