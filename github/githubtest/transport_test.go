package githubtest_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func always(f githubtest.Fault) func(githubtest.Call) githubtest.Fault {
	return func(githubtest.Call) githubtest.Fault { return f }
}

func TestFaultSpoilsTheChosenCallsOnly(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	set, other := c.pool(), c.signIn("other").serve("pool")
	c.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Op == githubtest.OpRegisterRunner && call.Scope == "acme" && call.ScaleSet == "pool" {
			return githubtest.Fault{Status: 429, Header: http.Header{"retry-after": {"9"}}}
		}
		return githubtest.Fault{}
	})
	assert.Equal(t, "9", c.want(429, set.register("r1")).header.Get("Retry-After"))
	c.want(200, other.register("r1"))
	assert.Len(t, c.Runners(), 1)
	assert.Equal(t, 2, c.Calls(githubtest.OpRegisterRunner))
}

func TestWaitingCallsEndWithTheirContext(t *testing.T) {
	simulate(t, githubtest.Options{Latency: time.Second}, func(c client) {
		start := time.Now()
		set := c.pool()
		assert.Equal(c, 4*time.Second, time.Since(start))
		for _, fault := range []githubtest.Fault{{}, {Hang: true}, {Delay: time.Hour}} {
			c.Intercept(always(fault))
			ctx, cancel := context.WithTimeout(c.Context(), 10*time.Second)
			start = time.Now()
			require.ErrorIs(c, set.pollFrom(ctx, 0, 1).err, context.DeadlineExceeded)
			assert.Equal(c, 10*time.Second, time.Since(start))
			cancel()
		}
	})
}

func TestOutageSparesTheRunnersChannel(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set, job := c.pool(), c.job()
		set.receive(1)
		config := set.register("r1").EncodedJITConfig
		c.Intercept(always(githubtest.Fault{Status: 200}))
		assert.Empty(c, c.want(200, set.poll(1)).raw)
		job.Finish()
		githubtest.RunRunner(c.Context(), c.http, config, new(process))
		assert.Equal(c, githubtest.Succeeded, job.State().Phase)
	})
}

// watcher is a runner's output, which says when the runner has its job.
type watcher chan struct{}

func (w watcher) Write(b []byte) (int, error) {
	if strings.Contains(string(b), "Running job") {
		close(w)
	}
	return len(b), nil
}

func TestOverLoopback(t *testing.T) {
	for name, listen := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			c := newClient(t, githubtest.Options{})
			server := listen(c.Server)
			t.Cleanup(server.Close)
			c.http, c.api = server.Client(), server.URL+"/api/v3"
			set, first, second := c.pool(), c.job(), c.job()
			assert.Equal(t, server.URL+"/scalesets/message", set.session.MessageQueueURL)
			set.receive(2)

			first.Finish()
			assert.Zero(t, <-set.launch("r1").exit)
			assert.Equal(t, githubtest.Succeeded, first.State().Phase)

			c.Intercept(always(githubtest.Fault{DropReply: true}))
			require.Error(t, set.register("r2").err)
			c.Intercept(nil)
			c.want(409, set.register("r2"))

			running := make(watcher)
			go githubtest.RunRunner(t.Context(), c.http, set.register("r3").EncodedJITConfig, running)
			<-running
			server.CloseClientConnections()
			<-second.Done()
			assert.Equal(t, githubtest.Lost, second.State().Phase)
		})
	}
}
