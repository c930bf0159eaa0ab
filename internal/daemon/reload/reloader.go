// Package reload loads a daemon's config, and keeps a running manager up to date with it.
package reload

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// closeTimeout bounds the wait for a reload that is stuck, as on a file that is a pipe.
const closeTimeout = 3 * time.Second

// errStopped is the error of a reload that comes too late.
var errStopped = errors.New("the manager is shutting down")

// Options say where a config comes from, and who is told of its changes.
type Options struct {
	Env    assemble.Environment
	Read   assemble.ReadFunc
	Logger *slog.Logger
	// Announce is given the profiles that have a new runs-on line after a change.
	Announce func([]profile.Spec)
}

// A Manager is what a reloader needs of a [pitcrew.Manager].
type Manager interface {
	Status(ctx context.Context) (lifecycle.Status, error)
	Apply(ctx context.Context, config pitcrew.Config) error
}

// A Reloader is the one way in which a manager's config changes, whether by a reload or by a feed.
// While Run runs, other goroutines may call only Reload, Snapshot, SaveAgain and CloseAfterRun.
type Reloader struct {
	options   Options
	requests  chan request
	saveAgain chan struct{}
	stopped   chan struct{}
	snapshot  atomic.Pointer[Snapshot]

	manager  Manager
	current  assemble.Setup
	feeds    []feed.Feed
	problems feed.Problems
	// savedCache is what the state directory holds. Nil means unknown.
	savedCache feed.Cache
	locations  locationTracker
	// wrapMirrored is nil if there is no mirror.
	wrapMirrored func(backend.Backend) backend.Backend
}

type request struct {
	dryRun bool
	reply  chan<- control.Reload
}

// Load reads the config to start with. It waits for GitHub only if the saved feeds will not do.
func Load(ctx context.Context, options Options) (*Reloader, error) {
	local, err := options.Read()
	if err != nil {
		return nil, err
	}
	draft, err := assemble.NewDraft(options.Env, local, assemble.Setup{})
	if err != nil {
		return nil, err
	}
	stateDir, _ := options.Env.StateDir(local.StateDir) // the draft has checked it
	saved, savedErr := feed.ReadCache(stateDir)
	cache := saved.Only(draft.Feeds)
	problems := feed.Problems{}
	first, err := draft.Assemble(cache)
	if err != nil || len(cache) < len(draft.Feeds) {
		first, problems, err = draft.FetchAndAssemble(ctx, cache)
		if err != nil {
			return nil, err
		}
	}
	// Starting would make the profiles of the lost cache look removed.
	if missing := problems.Uncached(draft.Feeds, first.Fetched); savedErr != nil && missing != nil {
		return nil, fmt.Errorf("%w: correct the problem below and start again, or remove that file to start without its contents\n%w", savedErr, missing)
	}

	locations, locationErrs := loadLocations(options.Env, first)
	for _, err := range locationErrs {
		options.Logger.Warn("workers on a backend that no profile uses any more may be missed", "detail", redact.Secrets(err.Error()))
	}
	r := &Reloader{
		options:    options,
		requests:   make(chan request),
		saveAgain:  make(chan struct{}, 1),
		stopped:    make(chan struct{}),
		current:    first,
		feeds:      draft.Feeds,
		problems:   problems,
		savedCache: saved,
		locations:  locations,
	}
	r.snapshot.Store(snapshotOf(first, nil))
	return r, nil
}

// Setup returns the setup in force, with the backends that only an earlier config used.
func (r *Reloader) Setup() assemble.Setup {
	s := r.current
	s.Config = r.managerConfig(s)
	return s
}

// UseMirror has each backend that mounts the mirror's folders wrapped from now on. Call it before Run.
func (r *Reloader) UseMirror(wrap func(backend.Backend) backend.Backend) { r.wrapMirrored = wrap }

// managerConfig returns what a manager is given for a setup.
func (r *Reloader) managerConfig(s assemble.Setup) pitcrew.Config {
	c := r.locations.withFormerBackends(s)
	if r.wrapMirrored != nil {
		c.Pools = s.WrapMirrored(r.wrapMirrored)
	}
	return c
}

// Snapshot returns the config in force.
func (r *Reloader) Snapshot() Snapshot { return *r.snapshot.Load() }

// Close closes the backends of a reloader that is not running.
func (r *Reloader) Close() {
	r.current.Close()
	r.locations.conns.Close()
}

// CloseAfterRun closes the backends again once their manager has stopped. Run closed them as the
// manager began to drain, but a Docker backend keeps its firewall's container while it has workers.
func (r *Reloader) CloseAfterRun() {
	select {
	case <-r.stopped:
		r.Close()
	case <-time.After(closeTimeout):
	}
}

// Run keeps a manager's config up to date until ctx ends.
func (r *Reloader) Run(ctx context.Context, manager Manager) {
	defer close(r.stopped)
	defer r.Close()
	// The state directory may be another manager's until this one answers.
	status, err := manager.Status(ctx)
	if err != nil {
		return
	}
	r.manager = manager
	r.publish(nil)

	searches := make(chan searchResult)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	for _, f := range r.locations.former {
		watchers.Go(func() { f.watch(ctx, status.Owner, searches) })
	}
	fetches, stopPolling := r.pollFeeds(ctx, true)
	defer func() { stopPolling() }()

	for {
		before := maps.Clone(r.problems)
		select {
		case <-ctx.Done():
			return
		case fetched := <-fetches:
			r.applyFetched(ctx, fetched)
			if ctx.Err() == nil {
				r.publish(before)
			}
		case search := <-searches:
			r.applySearch(ctx, search)
		case <-r.saveAgain:
			r.savedCache = nil
			r.locations.saved = nil
			r.publish(before)
		case request := <-r.requests:
			result := r.reload(ctx, request.dryRun)
			if !request.dryRun && len(result.Faults) == 0 {
				// A fetch that is under way may be older than the reload's own.
				stopPolling()
				fetches, stopPolling = r.pollFeeds(ctx, false)
				r.publish(before)
			}
			request.reply <- result
		}
	}
}

// SaveAgain has the reloader's files in the state directory written again, as they may have been deleted.
func (r *Reloader) SaveAgain() {
	select {
	case r.saveAgain <- struct{}{}:
	default:
	}
}

// Reload reads the local config, its credentials and its feeds again. A config that is refused is a result, not an error.
func (r *Reloader) Reload(ctx context.Context, dryRun bool) (control.Reload, error) {
	reply := make(chan control.Reload, 1)
	select {
	case r.requests <- request{dryRun, reply}:
	case <-r.stopped:
		return control.Reload{}, errStopped
	case <-ctx.Done():
		return control.Reload{}, ctx.Err()
	}
	select {
	case result := <-reply:
		return result, nil
	case <-ctx.Done():
		return control.Reload{}, ctx.Err()
	}
}

func (r *Reloader) pollFeeds(ctx context.Context, fetchNow bool) (_ <-chan feed.Result, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	results := make(chan feed.Result)
	var pollers sync.WaitGroup
	for _, f := range r.feeds {
		pollers.Go(func() { f.Poll(ctx, fetchNow, results) })
	}
	return results, func() {
		cancel()
		pollers.Wait()
	}
}
