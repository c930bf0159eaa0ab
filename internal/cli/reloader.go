package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A reloader is the one way in which a manager's config changes: by a signal, a
// command or a feed. One goroutine, in serve, owns all of it but view.
type reloader struct {
	in       *invocation
	read     func() (*config.Document, error)
	requests chan reloadRequest
	resaves  chan struct{}
	stopped  chan struct{}
	view     atomic.Pointer[view]

	manager  reloadable
	current  setup
	feeds    []feed
	setbacks map[string]setback
	// saved is what the state directory holds. Nil means unknown.
	saved  copies
	places whereabouts
}

// reloadable is what a reloader needs of a manager.
type reloadable interface {
	Status(ctx context.Context) (lifecycle.Status, error)
	Apply(ctx context.Context, config pitcrew.Config) error
}

// A view is what other goroutines may know of a reloader.
type view struct {
	shutdown pitcrew.Shutdown
	config   config.File
	warnings []string
}

type reloadRequest struct {
	dryRun bool
	reply  chan<- control.Reload
}

func newReloader(in *invocation, read func() (*config.Document, error)) *reloader {
	return &reloader{in: in, read: read, requests: make(chan reloadRequest), resaves: make(chan struct{}, 1), stopped: make(chan struct{}), setbacks: map[string]setback{}}
}

// load returns the config to start with. It waits for GitHub only if the saved copies will not do.
func (r *reloader) load(ctx context.Context) (pitcrew.Config, error) {
	local, err := r.read()
	if err != nil {
		return pitcrew.Config{}, err
	}
	d, err := newDraft(r.in.Process, local, newConnections())
	if err != nil {
		return pitcrew.Config{}, err
	}
	dir, _ := r.in.stateDir(local.StateDir) // the draft has checked it
	saved, unreadable := readCopies(dir)
	good := saved.of(d.feeds)
	if r.current, err = d.assemble(good); err != nil || len(good) < len(d.feeds) {
		if r.current, r.setbacks, err = d.refresh(ctx, good); err != nil {
			return pitcrew.Config{}, err
		}
	}
	// Starting would make the profiles of the lost copies look removed.
	if lack := lacking(d.feeds, r.current.copies, r.setbacks); unreadable != nil && lack != nil {
		return pitcrew.Config{}, fmt.Errorf("%w: start once the cause below is mended, or remove that file to start without what it held\n%w", unreadable, lack)
	}
	r.feeds, r.saved = d.feeds, saved
	var problems []error
	r.places, problems = recall(r.in.Process, r.current)
	for _, problem := range problems {
		r.in.logger.Warn("workers on a backend that no profile uses any more may be missed", "detail", redact.Secrets(problem.Error()))
	}
	r.view.Store(&view{shutdown: r.current.Shutdown, config: r.current.doc.File})
	return r.places.complete(r.current), nil
}

func (r *reloader) close() {
	r.current.conns.close()
	r.places.conns.close()
}

// serve keeps a manager's config up to date until ctx ends.
func (r *reloader) serve(ctx context.Context, manager reloadable, hangups <-chan os.Signal) {
	defer close(r.stopped)
	defer r.close()
	// The state directory may be another manager's until this one answers.
	status, err := manager.Status(ctx)
	if err != nil {
		return
	}
	r.manager = manager
	r.publish(nil)
	sightings := make(chan sighting)
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, f := range r.places.formers {
		watches.Go(func() { f.watch(ctx, status.Owner, sightings) })
	}
	readings, stop := r.poll(ctx, true)
	defer func() { stop() }()
	for {
		before := maps.Clone(r.setbacks)
		request := reloadRequest{reply: make(chan control.Reload, 1)}
		select {
		case <-ctx.Done():
			return
		case reading := <-readings:
			if r.take(ctx, reading); ctx.Err() == nil {
				r.publish(before)
			}
			continue
		case s := <-sightings:
			r.see(ctx, s)
			continue
		case <-r.resaves:
			r.saved = nil
			r.places.saved = nil
			r.publish(before)
			continue
		case <-hangups:
		case request = <-r.requests:
		}
		result := r.reload(ctx, request.dryRun)
		if !request.dryRun && len(result.Faults) == 0 {
			// A fetch that is under way may be older than the reload's own.
			stop()
			readings, stop = r.poll(ctx, false)
			r.publish(before)
		}
		request.reply <- result
	}
}

// resave has the copies and the places saved again, as they may have been deleted. Any goroutine may call it.
func (r *reloader) resave() {
	select {
	case r.resaves <- struct{}{}:
	default:
	}
}

func (r *reloader) poll(ctx context.Context, eager bool) (_ <-chan reading, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	readings := make(chan reading)
	var polls sync.WaitGroup
	for _, f := range r.feeds {
		polls.Go(func() { f.poll(ctx, eager, readings) })
	}
	return readings, func() {
		cancel()
		polls.Wait()
	}
}

// Reload implements [control.Manager].
func (r *reloader) Reload(ctx context.Context, dryRun bool) (control.Reload, error) {
	reply := make(chan control.Reload, 1)
	select {
	case r.requests <- reloadRequest{dryRun, reply}:
	case <-r.stopped:
		return control.Reload{}, errors.New("the manager is shutting down")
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

// reload reads the local config, its credentials and its feeds again.
func (r *reloader) reload(ctx context.Context, dryRun bool) control.Reload {
	result := control.Reload{Config: cmp.Or(r.current.local.Name(), "the manager's flags")}
	next, feeds, setbacks, err := r.reread(ctx)
	var unverified []string
	if err == nil {
		unverified, err = verifyCredentials(ctx, r.current, next, feeds, setbacks)
		if err != nil {
			next.conns.closeExcept(r.current.conns)
		}
	}
	if err == nil {
		result.Changes = changes(r.current, next)
		result.Warnings = slices.Concat(unverified, next.Warnings(), next.privileges(), warnings(feeds, next.copies, setbacks))
		if dryRun {
			next.conns.closeExcept(r.current.conns)
		} else if err = r.apply(ctx, next, result.Config); err == nil {
			r.feeds, r.setbacks = feeds, setbacks
			for _, warning := range unverified {
				r.in.logger.Warn("a new credential is in use, and could not be checked", "detail", warning)
			}
		}
	}
	if err == nil {
		return result
	}
	for _, fault := range lines(err) {
		if !dryRun {
			r.in.logger.Error("reload refused, and nothing changed", "detail", fault)
		}
	}
	return control.Reload{Config: result.Config, Faults: lines(err)}
}

func (r *reloader) reread(ctx context.Context) (setup, []feed, map[string]setback, error) {
	local, err := r.read()
	if err != nil {
		return setup{}, nil, nil, err
	}
	if local != nil {
		if dir, _ := r.in.stateDir(local.StateDir); dir != r.current.StateDir && !local.Faulty("state_dir") {
			local.Refuse("state_dir", needsRestart)
		}
		refuseRestarts(r.current.local.File, local)
	}
	d, err := newDraft(r.in.Process, local, r.current.conns)
	if err != nil {
		return setup{}, nil, nil, err
	}
	next, setbacks, err := d.refresh(ctx, r.current.copies.of(d.feeds))
	if err != nil {
		return setup{}, nil, nil, err
	}
	// A slip in a new feed's name must not drain what the old one gave.
	added := slices.DeleteFunc(slices.Clone(d.feeds), func(f feed) bool {
		return slices.ContainsFunc(r.feeds, func(old feed) bool { return old.id == f.id })
	})
	if err := errors.Join(lacking(added, next.copies, setbacks), refuseRotation(r.current, next)); err != nil {
		next.conns.closeExcept(r.current.conns)
		return setup{}, nil, nil, err
	}
	return next, d.feeds, setbacks, nil
}

// take joins a feed's new text to the local config in force. The file on disk may be half edited.
func (r *reloader) take(ctx context.Context, news reading) {
	if news.err != nil {
		r.setbacks[news.id] = setback{news.err, r.setbacks[news.id].refused}
		return
	}
	var err error
	if fetched := r.current.copies.with(news); !maps.Equal(fetched, r.current.copies) {
		var next setup
		if next, err = (draft{local: r.current.local, keys: r.current.keys, base: r.current.conns}).assemble(fetched); err == nil {
			err = r.apply(ctx, next, news.name)
		}
	}
	r.setbacks[news.id] = setback{refused: err}
}

func (r *reloader) apply(ctx context.Context, next setup, source string) error {
	r.places.save(next.StateDir, next.places...) // before a worker can be made there
	if err := r.manager.Apply(ctx, r.places.complete(next)); err != nil {
		next.conns.closeExcept(r.current.conns)
		return err
	}
	for _, change := range changes(r.current, next) {
		r.in.logger.Info("config changed", "detail", change)
	}
	r.in.warnOfPrivileges(next.privileges(), r.current.privileges())
	r.in.announce(newRunsOn(r.current.Config, next.Config))
	r.in.logger.Info("reloaded", "from", source)
	r.current.conns.closeExcept(next.conns)
	r.current = next
	r.places.use(next.places)
	return nil
}

// publish saves the copies and the places, shows the setbacks in status, and logs those that are news.
func (r *reloader) publish(before map[string]setback) {
	news := map[string]setback{}
	for _, f := range r.feeds {
		was, is := before[f.id], r.setbacks[f.id]
		if was.unread != nil && is.unread == nil {
			r.in.logger.Info(f.name + " can be fetched again")
		}
		// One outage is logged once, however its errors differ.
		if was.unread != nil {
			is.unread = nil
		}
		if fmt.Sprint(was.refused) == fmt.Sprint(is.refused) {
			is.refused = nil
		}
		news[f.id] = is
	}
	logged := warnings(r.feeds, r.current.copies, news)
	shown := warnings(r.feeds, r.current.copies, r.setbacks)

	r.places.save(r.current.StateDir)
	shown = append(shown, r.places.warnings()...)
	if due := r.current.copies.worthSaving(r.feeds, r.saved); r.saved == nil || !maps.Equal(r.saved, due) {
		if err := due.save(r.current.StateDir); err != nil {
			const unsaved = "what was fetched cannot be saved, so a restart during an outage would lose it: "
			if !slices.ContainsFunc(r.view.Load().warnings, func(w string) bool { return strings.HasPrefix(w, unsaved) }) {
				logged = append(logged, unsaved+err.Error())
			}
			shown = append(shown, unsaved+err.Error())
		} else {
			r.saved = due
		}
	}
	for _, warning := range logged {
		r.in.logger.Warn("the config is not up to date", "detail", warning)
	}
	r.view.Store(&view{r.current.Shutdown, r.current.doc.File, shown})
}
