package workflow

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// CheckoutsVariable names a folder that holds checkouts of actions/runner, actions/checkout and
// actions/cache, as runner, checkout and cache. With it, their files take the place of ours.
const CheckoutsVariable = "PITCREW_BENCH_CHECKOUTS"

//go:embed testdata
var testdata embed.FS

// A toolkit holds the parts of a job of which there is both an official version and one of ours.
type toolkit struct {
	// name says whose they are.
	name string
	// scripts are the files that start the listener, by their names in the runner's folder.
	scripts map[string][]byte

	checkout, saveCache, restoreCache *githubtest.Action
}

func ownAction(name string) *githubtest.Action {
	return &githubtest.Action{Name: "acme/actions@v1", Files: testdata, Main: "testdata/actions/" + name + ".js"}
}

func ownToolkit(ctx context.Context) (toolkit, error) {
	listenerDir, err := output(exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", listenerPackage))
	if err != nil {
		return toolkit{}, err
	}
	scripts, err := readFiles(os.DirFS(listenerDir), "run.sh")
	return toolkit{
		name:         "the stand-in's run.sh, and our own actions",
		scripts:      scripts,
		checkout:     ownAction("checkout"),
		saveCache:    ownAction("cache-save"),
		restoreCache: ownAction("cache-restore"),
	}, err
}

func officialToolkit(checkouts string) (toolkit, error) {
	const layout = "runner/src/Misc/layoutroot"
	for _, part := range []string{layout, "checkout/dist", "cache/dist"} {
		if _, err := os.Stat(filepath.Join(checkouts, part)); err != nil {
			return toolkit{}, fmt.Errorf("%s must name a folder with the checkouts runner, checkout and cache: %w", CheckoutsVariable, err)
		}
	}
	scripts, err := readFiles(os.DirFS(filepath.Join(checkouts, layout)), "run.sh", "run-helper.sh.template", "safe_sleep.sh")
	checkout := os.DirFS(filepath.Join(checkouts, "checkout/dist"))
	cache := os.DirFS(filepath.Join(checkouts, "cache/dist"))
	return toolkit{
		name:         "the official run.sh, actions/checkout and actions/cache",
		scripts:      scripts,
		checkout:     &githubtest.Action{Name: "actions/checkout@local", Files: checkout, Main: "index.js", Post: "index.js"},
		saveCache:    &githubtest.Action{Name: "actions/cache@local", Files: cache, Main: "save-only/index.js"},
		restoreCache: &githubtest.Action{Name: "actions/cache@local", Files: cache, Main: "restore-only/index.js"},
	}, err
}

// publish makes the actions public, as most are, so that the mirror can fetch them.
func (t toolkit) publish(github *githubtest.Server) error {
	for _, action := range []*githubtest.Action{t.checkout, t.saveCache, t.restoreCache, ownAction("upload-artifact")} {
		repository, _, _ := strings.Cut(action.Name, "@")
		if _, err := github.PublishAction(repository, action.Files, githubtest.Public); err != nil {
			return err
		}
	}
	return nil
}

func readFiles(dir fs.FS, names ...string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		content, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		files[name] = content
	}
	return files, nil
}
