package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/memo"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

const (
	rememberedRunners = 4096
	// keepAnswer is how long a group's id and a repository's visibility are relied on.
	keepAnswer = 15 * time.Minute
	// keepRefusal is how long a refusal is shared with other callers.
	keepRefusal = 15 * time.Second
	// Every pool lists all of its scope's runners, so a listing of longListing or more is shared for keepListing.
	longListing = 500
	keepListing = 15 * time.Second
	// retriers is how many registrations retry at a time under a rate limit. If all
	// did, each would wake whenever the limit had room for one.
	retriers = 16
)

// A scope holds all that its listeners share.
type scope struct {
	at                 access.Location
	client             *access.Client
	allowPublic        bool
	allowPublicSetting string

	public     memo.Value[bool]
	wasPrivate atomic.Bool
	runnerIDs  *lru.Cache[string, int64]
	listing    memo.Value[[]scaleset.Runner]
	retrying   chan struct{} // has room for retriers

	mu     sync.Mutex
	groups map[string]*memo.Value[int64]
}

// NewScope checks the options and returns their scope. It does no I/O. The
// scope is a Verifier. Its listeners share one sign-in and one rate limit, and
// are Deleters.
func NewScope(options Options) (Scope, error) {
	at, err := access.ParseLocation(options.URL)
	if err != nil {
		return nil, err
	}
	client, err := access.NewClient(at, access.Options{
		Token: options.Token, App: (*access.App)(options.App), Source: options.Source, Renew: options.Renew,
		HTTPClient: options.HTTPClient, RootCAs: options.RootCAs,
	})
	if err != nil {
		return nil, err
	}
	runnerIDs, err := lru.New[string, int64](rememberedRunners)
	if err != nil {
		return nil, err
	}
	return &scope{
		at: at, client: client, allowPublic: options.AllowPublic, allowPublicSetting: options.AllowPublicSetting,
		runnerIDs: runnerIDs, retrying: make(chan struct{}, retriers), groups: map[string]*memo.Value[int64]{},
	}, nil
}

func (s *scope) URL() string { return s.at.String() }

func (s *scope) Listener(set ScaleSet) Listener {
	set.Labels = slices.Clone(set.Labels)
	if len(set.Labels) == 0 {
		set.Labels = []string{set.Name}
	}
	return &listener{scope: s, want: set, changed: make(chan struct{}, 1)}
}

// explain adds the way out to an error from the wire.
func (s *scope) explain(err error) error {
	if e, ok := errors.AsType[*scaleset.Error](err); ok && !e.Throttled && errors.Is(e, scaleset.ErrBusy) {
		return fmt.Errorf("%s: %w", e.Op, ErrBusy)
	}
	return s.client.Explain(err, access.ManageRunners(s.at.Kind))
}

// mayServe refuses a public repository, and signs in meanwhile.
func (s *scope) mayServe(ctx context.Context) error {
	if s.at.Kind != access.Repository || s.allowPublic {
		return nil
	}
	var signIn sync.WaitGroup
	var signInErr error
	signIn.Go(func() { signInErr = s.client.SignIn(ctx) })
	public, err := s.public.Get(ctx, s.readVisibility)
	signIn.Wait()
	if public {
		return s.at.RefusePublic(s.allowPublicSetting)
	}
	return cmp.Or(signInErr, err)
}

func (s *scope) readVisibility(ctx context.Context) (bool, time.Duration, error) {
	if s.wasPrivate.Load() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, optionalCallTimeout)
		defer cancel()
	}
	public, err := s.client.Public(ctx)
	switch {
	case err != nil && s.wasPrivate.Load(): // a fault of the REST API alone need not stop jobs
		return false, time.Minute, nil
	case err != nil:
		return false, scaleset.Remember(err), err
	}
	s.wasPrivate.Store(!public)
	if public {
		return true, keepRefusal, nil
	}
	return false, keepAnswer, nil
}

// awaitTurn waits in line until a throttled registration may retry, or ctx ends.
func (s *scope) awaitTurn(ctx context.Context) (leave func()) {
	select {
	case s.retrying <- struct{}{}:
		return func() { <-s.retrying }
	case <-ctx.Done():
		return func() {}
	}
}

func (s *scope) listRunners(ctx context.Context) ([]scaleset.Runner, time.Duration, error) {
	runners, err := s.client.Runners(ctx)
	if err != nil || len(runners) < longListing {
		return runners, 0, err
	}
	return runners, keepListing, nil
}

func (s *scope) groupID(ctx context.Context, name string) (int64, error) {
	key := strings.ToLower(name)
	if key == "" || key == "default" {
		return scaleset.DefaultGroup, nil
	}
	s.mu.Lock()
	group := cmp.Or(s.groups[key], new(memo.Value[int64]))
	s.groups[key] = group
	s.mu.Unlock()

	return group.Get(ctx, func(ctx context.Context) (int64, time.Duration, error) {
		id, found, err := s.client.FindGroup(ctx, name)
		switch {
		case err != nil:
			return 0, scaleset.Remember(err), err
		case found:
			return id, keepAnswer, nil
		}
		return 0, keepRefusal, s.at.RefuseGroup(name)
	})
}
