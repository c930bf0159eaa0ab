// Package memory is the backend that backendtest publishes as Memory. It has a
// package of its own so that the demo can use it without linking package testing.
package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/profile"
)

// Options is described by backendtest.MemoryOptions, which converts to it.
type Options struct {
	Runner        func(ctx context.Context, jitConfig string, out io.Writer) (exitCode int)
	Hook          func(ctx context.Context, script string, out io.Writer) (exitCode int)
	PrepareTime   time.Duration
	Intercept     func(ctx context.Context, call Call) error
	Needs, Limits profile.Quantities
	MaxLines      int
}

// A Call is a call on a [Backend].
type Call struct {
	// Method is the method's name, such as "Prepare".
	Method string
	// Name is the worker's name. For Resolve it is the profile's, and for List it is empty.
	Name string
}

// Backend is a [backend.Backend], [backend.Parker] and [backend.Stopper] whose
// workers are goroutines. They outlive any manager, until Close. It works under
// testing/synctest if it is made inside the bubble.
type Backend struct {
	opts    Options
	running sync.WaitGroup

	mu       sync.Mutex
	workers  map[string]*worker
	versions map[string]int  // by tag
	pruned   map[string]bool // by pinned image
	closed   bool
}

var (
	_ backend.Backend = (*Backend)(nil)
	_ backend.Parker  = (*Backend)(nil)
	_ backend.Stopper = (*Backend)(nil)
)

// New returns a backend with no workers.
func New(opts Options) *Backend {
	if opts.Runner == nil {
		opts.Runner = Interpret
	}
	return &Backend{opts: opts, workers: map[string]*worker{}, versions: map[string]int{}, pruned: map[string]bool{}}
}

// Resolve pins any image to its current version.
func (m *Backend) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	if err := m.intercept(ctx, "Resolve", req.Spec.Name); err != nil {
		return backend.Resolved{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	image := req.Spec.Image + "@" + strconv.Itoa(m.versions[req.Spec.Image])
	delete(m.pruned, image)
	return backend.Resolved{Image: image, Fingerprint: image, Needs: maps.Clone(m.opts.Needs), Limits: maps.Clone(m.opts.Limits)}, nil
}

// Prepare makes a worker, which takes PrepareTime, and plays its preinstall hook.
func (m *Backend) Prepare(ctx context.Context, req backend.Request) error {
	if err := m.intercept(ctx, "Prepare", req.Name); err != nil {
		return err
	}
	w, err := m.add(req)
	if err != nil {
		return err
	}
	return m.step(ctx, w, func(done func()) error {
		if !timing.Sleep(w.life, m.opts.PrepareTime) {
			return w.died()
		}
		if err := w.runHook(m.opts.Hook, "preinstall", req.Spec.Preinstall); err != nil {
			return err
		}
		if err := w.move(backend.Preparing, backend.Prepared); err != nil {
			return err
		}
		done()
		return nil
	})
}

// Launch plays the prerun hook, and starts the Runner.
func (m *Backend) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	w, err := m.find(ctx, "Launch", req.Name)
	if err != nil {
		return err
	}
	if err := w.move(backend.Prepared, backend.Launched); err != nil {
		return err
	}
	return m.step(ctx, w, func(done func()) error {
		if err := w.runHook(m.opts.Hook, "prerun", req.Spec.Prerun); err != nil {
			return err
		}
		done()
		w.stop(backend.Exit{Code: m.opts.Runner(context.WithValue(w.life, stopKey{}, w.sigterm), jit.Reveal(), w)})
		return nil
	})
}

// Park parks a prepared worker.
func (m *Backend) Park(ctx context.Context, name string) error {
	w, err := m.find(ctx, "Park", name)
	if err != nil {
		return err
	}
	return w.move(backend.Prepared, backend.Parked)
}

// Unpark makes a parked worker prepared again.
func (m *Backend) Unpark(ctx context.Context, name string) error {
	w, err := m.find(ctx, "Unpark", name)
	if err != nil {
		return err
	}
	return w.move(backend.Parked, backend.Prepared)
}

// Wait returns once the worker's Runner has.
func (m *Backend) Wait(ctx context.Context, name string) (backend.Exit, error) {
	w, err := m.find(ctx, "Wait", name)
	if err != nil {
		return backend.Exit{}, err
	}
	select {
	case <-ctx.Done():
		return backend.Exit{}, ctx.Err()
	case <-w.exited:
	}
	if w.vanished.Load() {
		return backend.Exit{}, notFound(name)
	}
	return *w.exit, nil
}

// Output yields what the hooks and the Runner wrote.
func (m *Backend) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		w, err := m.find(ctx, "Output", req.Name)
		if err == nil {
			err = w.follow(ctx, req.After, func(line backend.Line) bool { return yield(line, nil) })
		}
		if err != nil {
			yield(backend.Line{}, err)
		}
	}
}

// List returns an owner's workers, in order of name.
func (m *Backend) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	if err := m.intercept(ctx, "List", ""); err != nil {
		return nil, err
	}
	return m.list(func(w *worker) bool { return w.owner == owner }), nil
}

// Destroy kills a worker, waits for its Runner to return, and forgets it.
func (m *Backend) Destroy(ctx context.Context, name string) error {
	if err := m.intercept(ctx, "Destroy", name); err != nil {
		return err
	}
	w := m.get(name)
	if w == nil {
		return nil
	}
	w.stop(killed)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-w.exited:
		m.forget(w)
		return nil
	}
}

// Workers is List for every owner, and is not intercepted.
func (m *Backend) Workers() []backend.Worker {
	return m.list(func(*worker) bool { return true })
}

// Kill ends a worker in any phase with the given exit, such as
// Exit{Code: 137, OutOfMemory: true}. It reports whether the worker exists.
func (m *Backend) Kill(name string, exit backend.Exit) bool {
	w := m.get(name)
	if w != nil {
		w.stop(exit)
	}
	return w != nil
}

// Vanish removes a worker behind its manager's back, so that even a Wait in
// progress returns ErrNotFound. It reports whether the worker existed.
func (m *Backend) Vanish(name string) bool {
	w := m.get(name)
	if w != nil {
		w.vanished.Store(true)
		m.forget(w)
		w.stop(killed)
	}
	return w != nil
}

// Retag points a tag, as in Spec.Image, at new content.
func (m *Backend) Retag(tag string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.versions[tag]++
}

// RemoveImage removes a tag's current content, so that Prepare returns ErrImageGone
// until the tag is resolved again.
func (m *Backend) RemoveImage(tag string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pruned[tag+"@"+strconv.Itoa(m.versions[tag])] = true
}

// Close kills every worker, waits for their goroutines, and refuses new workers.
func (m *Backend) Close() {
	m.mu.Lock()
	m.closed = true
	for _, w := range m.workers {
		w.stop(killed)
	}
	m.mu.Unlock()
	m.running.Wait()
}

// step runs a piece of a worker's life, and waits until that fails or calls
// done. Like a real worker, it goes on when the caller gives up.
func (m *Backend) step(ctx context.Context, w *worker, run func(done func()) error) error {
	m.mu.Lock()
	begun := w.begin() // fails after Close, so that running cannot grow while Close waits
	if begun {
		m.running.Add(1)
	}
	m.mu.Unlock()
	if !begun {
		return w.died()
	}
	result := make(chan error, 1)
	go func() {
		defer m.running.Done()
		err := run(func() { result <- nil })
		w.end()
		if err != nil {
			result <- err
		}
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-result:
		return err
	}
}

func (m *Backend) intercept(ctx context.Context, method, name string) error {
	if err := ctx.Err(); err != nil || m.opts.Intercept == nil {
		return err
	}
	return m.opts.Intercept(ctx, Call{method, name})
}

func (m *Backend) add(req backend.Request) (*worker, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.closed:
		return nil, errors.New("the backend is closed")
	case m.pruned[req.Image]:
		return nil, fmt.Errorf("%s: %w", req.Image, backend.ErrImageGone)
	case m.workers[req.Name] != nil:
		return nil, fmt.Errorf("the name %s is in use", req.Name)
	}
	w := newWorker(req, m.opts.MaxLines)
	m.workers[req.Name] = w
	return w, nil
}

func (m *Backend) find(ctx context.Context, method, name string) (*worker, error) {
	if err := m.intercept(ctx, method, name); err != nil {
		return nil, err
	}
	if w := m.get(name); w != nil {
		return w, nil
	}
	return nil, notFound(name)
}

func (m *Backend) get(name string) *worker {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.workers[name]
}

func (m *Backend) forget(w *worker) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.workers[w.name] == w {
		delete(m.workers, w.name)
	}
}

func (m *Backend) list(include func(*worker) bool) []backend.Worker {
	m.mu.Lock()
	defer m.mu.Unlock()
	var listed []backend.Worker
	for _, w := range m.workers {
		if include(w) {
			listed = append(listed, w.describe())
		}
	}
	slices.SortFunc(listed, func(a, b backend.Worker) int { return cmp.Compare(a.Name, b.Name) })
	return listed
}

func notFound(name string) error { return fmt.Errorf("%s: %w", name, backend.ErrNotFound) }
