package mirror

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pitcrew/pitcrew/internal/daemon/statefile"
	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	workersDir    = "workers"
	workerFile    = "worker.json"
	workerVersion = 1
)

// WorkersDir returns the folder that has a folder for each attached worker, laid out as package scripts says.
func WorkersDir(dir string) string { return filepath.Join(dir, workersDir) }

// A Worker is one that the mirror serves.
type Worker struct {
	Name    string `json:"name"`
	Profile string `json:"profile"`
	// Scope is the URL of its GitHub scope.
	Scope string `json:"scope"`
}

type storedWorker struct {
	statefile.Format
	Worker
}

// A worker is the mirror's side of an attached one.
type worker struct {
	Worker
	mirror   *Mirror
	scope    *url.URL
	attached time.Time
	server   *http.Server
	// end cancels the requests that the server is handling.
	end context.CancelFunc

	links   *lru.Cache[string, *link]
	staging staging
	// fetches has an element for each blob that is being fetched on the worker's account.
	fetches chan struct{}

	mu sync.Mutex
	// repository is empty until GitHub has told of the worker's job.
	repository string
	unsaved    lifecycle.MirrorUse
	// actionsSeen holds the actions that its runner has looked for.
	actionsSeen map[string]bool
}

func (m *Mirror) dirOf(name string) string { return filepath.Join(WorkersDir(m.options.Dir), name) }

// Attach makes a worker's folder, and serves the socket in it until Detach. Call it before the worker is made.
func (m *Mirror) Attach(w Worker) error {
	scope, err := url.Parse(w.Scope)
	if err != nil || !filepath.IsLocal(w.Name) {
		return fmt.Errorf("attach %q: its name or its scope is not usable", w.Name)
	}
	m.actions.RemoveChanged()
	err = m.makeFolder(w, scope)
	if err == nil {
		err = m.serve(w, scope)
	}
	if err != nil {
		_ = os.RemoveAll(m.dirOf(w.Name)) // with no folder, the worker is made without the mirror
		return fmt.Errorf("attach %s: %w", w.Name, err)
	}
	return nil
}

func (m *Mirror) makeFolder(w Worker, scope *url.URL) error {
	if err := m.store.MakeFolders(); err != nil {
		return err
	}
	archives, err := m.actions.MakeDir(actionsSite(scope))
	if err != nil {
		return err
	}
	dir := m.dirOf(w.Name)
	socketDir := filepath.Join(dir, scripts.SocketDir)
	if err := os.MkdirAll(socketDir, 0o700); err != nil {
		return err
	}
	// The runner is another user. The folders above this one keep the host's users out.
	if err := os.Chmod(socketDir, 0o755); err != nil {
		return err
	}
	if err := os.Symlink(archives, filepath.Join(dir, scripts.ActionsDir)); err != nil {
		return err
	}
	text, err := json.Marshal(storedWorker{statefile.Format{Version: workerVersion}, w})
	if err != nil {
		return err
	}
	// It is not synced, which would slow each start: no worker outlives the host.
	return os.WriteFile(filepath.Join(dir, workerFile), text, 0o600)
}

func (m *Mirror) serve(described Worker, scope *url.URL) error {
	listener, err := listen(filepath.Join(m.dirOf(described.Name), scripts.SocketDir))
	if err != nil {
		return err
	}
	life, end := context.WithCancel(m.life)
	w := &worker{
		Worker: described, mirror: m, scope: scope, attached: time.Now(), end: end,
		fetches: make(chan struct{}, maxFetches), actionsSeen: map[string]bool{},
	}
	w.links, _ = lru.New[string, *link](maxLinks) // fails only for a size below 1
	w.server = newServer(life, w.routes())

	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.life.Err(); err != nil {
		listener.Close()
		return err
	}
	m.workers[w.Name] = w
	m.tasks.Go(func() { _ = w.server.Serve(listener) }) // it ends when it is closed
	return nil
}

// adoptWorkers serves the folders that an earlier mirror left.
func (m *Mirror) adoptWorkers() {
	entries, _ := os.ReadDir(WorkersDir(m.options.Dir)) // Open has just made it
	for _, entry := range entries {
		if !entry.IsDir() {
			_ = os.Remove(m.dirOf(entry.Name())) // a backend was killed while it tried a mount
			continue
		}
		if err := m.adopt(entry.Name()); err != nil {
			m.options.Logger.Warn("a running worker continues without the mirror", "worker", entry.Name(), "detail", err.Error())
			_ = os.RemoveAll(m.dirOf(entry.Name())) // the next start tries again
		}
	}
}

func (m *Mirror) adopt(name string) error {
	path := filepath.Join(m.dirOf(name), workerFile)
	stored, err := statefile.Read[storedWorker](path, workerVersion)
	if err != nil {
		return err
	}
	scope, err := url.Parse(stored.Scope)
	if err != nil || stored.Name != name {
		return fmt.Errorf("%s is missing or damaged", path)
	}
	return m.serve(stored.Worker, scope)
}

func (m *Mirror) findWorker(name string) *worker {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.workers[name]
}

// Detach removes a worker's folder. A worker that is not attached is no error.
func (m *Mirror) Detach(name string) {
	if w := m.findWorker(name); w != nil {
		m.stopServing(w)
		_ = os.RemoveAll(m.dirOf(name)) // the next start adopts what is left, and detaches it again
	}
}

func (m *Mirror) stopServing(w *worker) {
	w.end()
	_ = w.server.Close() // it has nothing to save
	w.staging.discardAll()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.workers, w.Name)
	w.moveUseTo(m.unsaved)
}

// DetachOthers detaches the workers that are not named, unless they were attached after a time.
func (m *Mirror) DetachOthers(names []string, after time.Time) {
	m.mu.Lock()
	others := maps.Clone(m.workers)
	m.mu.Unlock()
	for _, name := range names {
		delete(others, name)
	}
	for _, w := range others {
		if w.attached.Before(after) {
			m.Detach(w.Name)
		}
	}
}
