package admissiontest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
)

// A flaw spoils the admitter in memory.
type flaw struct {
	hangs  string // a method
	silent bool   // Changed never signals
	before func(*admission.State)
	after  func(*admission.Grant)
}

type flawed struct {
	flaw
	admission.Admitter
	admission.Member
	testEnded <-chan struct{}
}

func (f flawed) enter(method string) {
	if f.hangs == method {
		<-f.testEnded
	}
}

func (f flawed) Join(ctx context.Context, req admission.JoinRequest) (_ admission.Member, err error) {
	f.enter("Join")
	f.Member, err = f.Admitter.Join(ctx, req)
	return f, err
}

func (f flawed) Sync(ctx context.Context, s admission.State) (admission.Decision, error) {
	f.enter("Sync")
	if f.before != nil {
		f.before(&s)
	}
	decision, err := f.Member.Sync(ctx, s)
	if f.after != nil {
		for i := range decision.Grants {
			f.after(&decision.Grants[i])
		}
	}
	return decision, err
}

func (f flawed) Changed() <-chan struct{} {
	f.enter("Changed")
	if f.silent {
		return nil
	}
	return f.Member.Changed()
}

func (f flawed) Close() error {
	f.enter("Close")
	return f.Member.Close()
}

func TestABrokenRuleFailsSoonAndNamesItself(t *testing.T) {
	for want, fl := range map[string]flaw{
		"waiting for Join":              {hangs: "Join"},
		"waiting for Sync":              {hangs: "Sync"},
		"waiting for Close":             {hangs: "Close"},
		"waiting for Changed to return": {hangs: "Changed"},
		"Changed receives when":         {silent: true},
		"above any quantity":            {before: func(s *admission.State) { s.Limits = nil }},
		"Sync does not change s":        {before: func(s *admission.State) { s.Pools[0].Jobs++ }},
		"one grant for each pool":       {before: func(s *admission.State) { s.Pools = s.Pools[1:] }},
		"has a reason exactly if":       {after: func(g *admission.Grant) { g.Withheld = admission.Withheld{} }},
		"Spare workers are retired":     {after: func(g *admission.Grant) { g.Retire = 0 }},
		"and never 0":                   {after: func(g *admission.Grant) { g.Advertise = min(g.Advertise, 3) }},
	} {
		t.Run(want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				open := func(t *testing.T) admission.Admitter {
					return flawed{flaw: fl, Admitter: admission.InMemory(), testEnded: t.Context().Done()}
				}
				began := time.Now()
				assert.Regexp(t, "(?s)^broken rule: .*"+want, conformance.FirstFailure(t, checks(Subject{Open: open})))
				assert.LessOrEqual(t, time.Since(began), 90*time.Second)
			})
		})
	}
}
