package workflow

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	repositoryName = "acme/app"
	// payloadFile is in the repository, and is new at each run.
	payloadFile = "payload.bin"
)

// A repository is a private git repository, which git's own program serves over HTTP.
type repository struct {
	commit  string
	token   string
	payload []byte
	backend cgi.Handler
}

// newRepository commits testdata/repository in a new folder under root.
func newRepository(ctx context.Context, root string) (*repository, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	env := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}
	r := &repository{
		token:   rand.Text(),
		payload: make([]byte, 1<<20),
		backend: cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: env},
	}
	rand.Read(r.payload)

	dir := filepath.Join(root, repositoryName)
	files, err := fs.Sub(testdata, "testdata/repository")
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		os.CopyFS(dir, files),
		// A folder with a go.mod cannot be embedded.
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/answer\n\ngo 1.22\n"), 0o600),
		os.WriteFile(filepath.Join(dir, payloadFile), r.payload, 0o600),
	)
	if err != nil {
		return nil, err
	}
	commit := exec.CommandContext(ctx, "sh", "-ec", `
		git init --quiet --initial-branch=main
		git add .
		git -c user.name=Bench -c user.email=bench@example.com commit --quiet --message 'Add two numbers'
		git rev-parse HEAD`)
	commit.Dir = dir
	commit.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	r.commit, err = output(commit)
	return r, err
}

func (r *repository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_, password, _ := request.BasicAuth()
	if password != r.token {
		http.Error(w, "this repository is private", http.StatusUnauthorized)
		return
	}
	r.backend.ServeHTTP(w, request)
}
