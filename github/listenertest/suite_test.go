package listenertest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/profile"
)

// simulated is the real scope against the simulator.
func simulated(t *testing.T, options githubtest.Options) Service {
	t.Helper()
	options.PollHold = 50 * time.Millisecond // an outage does not end an open poll
	gh := githubtest.New(options)
	var down atomic.Bool
	gh.Intercept(func(githubtest.Call) (fault githubtest.Fault) {
		if down.Load() {
			fault.Status = http.StatusServiceUnavailable
		}
		return fault
	})
	return Service{
		Scope: func() github.Scope {
			scope, err := github.NewScope(github.Options{URL: "github.example/acme/app", Token: profile.NewSecret(gh.Token()), HTTPClient: gh.Client()})
			require.NoError(t, err)
			return scope
		},
		Queue: func(label string) func() {
			return gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{label}}).Finish
		},
		Runner: func(ctx context.Context, jitConfig string) {
			githubtest.RunRunner(ctx, gh.Client(), jitConfig, io.Discard)
		},
		SetDown: down.Store,
	}
}

func TestTheRealListenerKeepsTheContract(t *testing.T) {
	for name, options := range map[string]githubtest.Options{"github.com": {}, "Enterprise Server": {Acquire: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Run(t, Subject{Open: func(t *testing.T) Service { return simulated(t, options) }})
		})
	}
}

// A flaw spoils the real listener.
type flaw struct {
	hangs      string // a method
	capacity   int    // in place of the caller's
	report     func(*github.Report)
	listenErr  error
	quitsAtErr bool
	hidesBusy  bool
	noUnwrap   bool
}

type flawedScope struct {
	github.Scope
	flaw flaw
}

func (s flawedScope) Unwrap() github.Scope { return s.Scope }

func (s flawedScope) Listener(set github.ScaleSet) github.Listener {
	if s.flaw.noUnwrap {
		return struct{ github.Listener }{s.Scope.Listener(set)}
	}
	return flawedListener{s.Scope.Listener(set), s.flaw}
}

type flawedListener struct {
	github.Listener
	flaw
}

func (l flawedListener) Unwrap() github.Listener { return l.Listener }

func (l flawedListener) enter(ctx context.Context, method string) {
	if l.hangs == method {
		<-ctx.Done()
	}
}

func (l flawedListener) Listen(ctx context.Context, req github.ListenRequest) error {
	l.enter(ctx, "Listen")
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	spoiled := req
	if l.capacity > 0 {
		<-req.Capacity
		fixed := make(chan int, 1)
		fixed <- l.capacity
		spoiled.Capacity = fixed
	}
	spoiled.Report = func(r github.Report) {
		if l.quitsAtErr && r.Err != nil {
			quit()
			return
		}
		if l.report != nil {
			l.report(&r)
		}
		req.Report(r)
	}
	return errors.Join(l.Listener.Listen(ctx, spoiled), l.listenErr)
}

func (l flawedListener) Register(ctx context.Context, name string) (github.Registration, error) {
	l.enter(ctx, "Register")
	return l.Listener.Register(ctx, name)
}

func (l flawedListener) Deregister(ctx context.Context, name string) error {
	l.enter(ctx, "Deregister")
	if err := l.Listener.Deregister(ctx, name); !l.hidesBusy {
		return err
	}
	return nil
}

func (l flawedListener) Runners(ctx context.Context) ([]github.Runner, error) {
	l.enter(ctx, "Runners")
	return l.Listener.Runners(ctx)
}

func TestABrokenRuleFailsSoonAndNamesItself(t *testing.T) {
	for want, fl := range map[string]flaw{
		"waiting for Listen to receive": {hangs: "Listen"},
		"waiting for Register":          {hangs: "Register"},
		"waiting for Deregister":        {hangs: "Deregister"},
		"waiting for Runners":           {hangs: "Runners"},
		"and no more":                   {capacity: 100},
		"and returns nil":               {listenErr: context.Canceled},
		"outlives every outage":         {quitsAtErr: true},
		"returns ErrBusy":               {hidesBusy: true},
		"wraps another needs it":        {noUnwrap: true},
		"as assigned, started":          {report: func(r *github.Report) { r.Events = nil }},
		"Saved did not name it":         {report: func(r *github.Report) { r.Unfamiliar = false }},
		"stays true through an outage":  {report: func(r *github.Report) { r.Connected = r.Connected && r.Err == nil }},
	} {
		t.Run(want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				open := func(t *testing.T) Service {
					service := simulated(t, githubtest.Options{})
					sound := service.Scope
					service.Scope = func() github.Scope { return flawedScope{sound(), fl} }
					return service
				}
				began := time.Now()
				failure := conformance.FirstFailure(t, checks(Subject{Open: open, Timeout: 10 * time.Second}))
				assert.Regexp(t, "(?s)^broken rule: .*"+want, failure)
				assert.Less(t, time.Since(began), 20*time.Second)
			})
		})
	}
}
