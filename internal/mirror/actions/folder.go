package actions

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
)

const (
	// checkEvery is how often every archive is read again, for damage that leaves a file's size and time as they were.
	checkEvery = time.Hour
	// firstCheckWait is the longest that a new worker waits for the archives of an earlier process to be checked.
	firstCheckWait = 2 * time.Second
	maxWanted      = 256
)

// A Folder holds the archives of each GitHub site. It is safe for concurrent use.
type Folder struct {
	store  *store.Store
	wanted chan Request
	// failed holds when each archive that could not be had was last tried. Only Run uses it.
	failed       *lru.Cache[string, time.Time]
	firstChecked chan struct{}

	mu sync.Mutex
	// intact describes each archive as it was when it was last checked or used, by its path.
	intact map[string]fileState
}

type fileState struct {
	size, modified int64
}

func stateOf(path string) (fileState, error) {
	info, err := os.Stat(path)
	if err != nil {
		return fileState{}, err
	}
	return fileState{info.Size(), info.ModTime().UnixNano()}, nil
}

// NewFolder returns the archives in a store. Nothing is fetched or checked until Run.
func NewFolder(files *store.Store) *Folder {
	failed, _ := lru.New[string, time.Time](1024) // fails only for a size below 1
	return &Folder{store: files, wanted: make(chan Request, maxWanted), failed: failed, firstChecked: make(chan struct{}), intact: map[string]fileState{}}
}

func (f *Folder) dirOf(site *url.URL) string {
	return filepath.Join(f.store.ActionsDir(), url.QueryEscape(site.Host))
}

// MakeDir returns the folder for the runners of a site.
func (f *Folder) MakeDir(site *url.URL) (string, error) {
	dir := f.dirOf(site)
	return dir, makeReadableDir(dir)
}

// makeReadableDir ignores the umask, as a runner is another user.
func makeReadableDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// Use marks an archive as just used, and returns its size.
func (f *Folder) Use(site *url.URL, action Action) (size int64, found bool) {
	path := filepath.Join(f.dirOf(site), action.file())
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.isUnchanged(path) {
		return 0, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // it may just have been evicted
	state, err := stateOf(path)
	if _, checked := f.intact[path]; checked {
		f.intact[path] = state
	}
	return state.size, err == nil
}

// isUnchanged removes an archive that something else has changed. The caller holds mu.
func (f *Folder) isUnchanged(path string) bool {
	known, checked := f.intact[path]
	state, err := stateOf(path)
	if err == nil && (!checked || state == known) {
		return true
	}
	_ = os.Remove(path) // it may be gone already
	delete(f.intact, path)
	return false
}

// RemoveChanged removes the archives that something else has changed. Call it before a new worker can see them.
func (f *Folder) RemoveChanged() {
	select {
	case <-f.firstChecked:
	case <-time.After(firstCheckWait):
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for path := range f.intact {
		f.isUnchanged(path)
	}
}

// Run fetches the archives that are wanted and checks those that are there, until ctx ends.
func (f *Folder) Run(ctx context.Context, onFailure func(Action, error)) {
	f.checkAll(ctx)
	close(f.firstChecked)
	checks := time.NewTicker(checkEvery)
	defer checks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-checks.C:
			f.checkAll(ctx)
		case request := <-f.wanted:
			if err := f.fetchOnce(ctx, request); err != nil {
				onFailure(request.Action, err)
			}
		}
	}
}

// checkAll removes every archive that is damaged.
func (f *Folder) checkAll(ctx context.Context) {
	names, _ := fs.Glob(os.DirFS(f.store.ActionsDir()), "*/*/*") // the pattern is valid
	for _, name := range names {
		if ctx.Err() != nil {
			return
		}
		path := filepath.Join(f.store.ActionsDir(), name)
		if checkFile(path, strings.TrimSuffix(filepath.Base(path), archiveSuffix)) == nil {
			f.markIntact(path)
		} else {
			_ = os.Remove(path) // it may have been evicted
		}
	}
}

func checkFile(path, commit string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return checkArchive(file, commit)
}

func (f *Folder) markIntact(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if state, err := stateOf(path); err == nil {
		f.intact[path] = state
	}
}
