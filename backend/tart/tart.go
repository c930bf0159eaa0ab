// Package tart runs workers as macOS or Linux VMs on a Mac, through the command
// line of Tart. It has been tested against a stand-in for Tart only.
//
// A Tart VM carries no labels, so each one that this package makes has a record
// under the Tart home, which is written before the VM and removed after it. No
// other VM is ever replaced, stopped or deleted. Everything inside a guest is
// done by short shell scripts through Tart's guest agent, which needs no
// address, password or SSH.
//
// [New] makes a backend from [Options]. There is no default image: each profile
// names a local VM, or one in a registry.
package tart

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/workerenv"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	defaultRunnerDir  = "actions-runner"
	defaultReleaseURL = "https://api.github.com/repos/actions/runner/releases/latest"

	gigabyte = 1_000_000_000 // Tart's unit for disks
	mebibyte = 1 << 20       // and for memory
)

// Backend runs workers in one Tart home. It holds no state, and is safe for
// concurrent use, also beside other backends and processes in the same home.
type Backend struct {
	tart     program
	settings workerSettings
	// exports is the shell text that sets Options.Env. It is kept apart from settings, which go into records.
	exports  profile.Secret
	workers  recordStore
	images   recordStore
	releases runnerReleases
}

var (
	_ backend.Backend   = (*Backend)(nil)
	_ backend.Parker    = (*Backend)(nil)
	_ backend.Sampler   = (*Backend)(nil)
	_ backend.Sizer     = (*Backend)(nil)
	_ backend.Surveyor  = (*Backend)(nil)
	_ backend.DiskMeter = (*Backend)(nil)
	_ backend.Pruner    = (*Backend)(nil)
)

// workerSettings is the options that affect workers, with their defaults.
type workerSettings struct {
	DiskGB    int64    `json:"disk_gb,omitempty"`
	RunnerDir string   `json:"runner_dir,omitempty"`
	Shares    []string `json:"shares,omitempty"`
	Softnet   bool     `json:"softnet,omitempty"`
	// SoftnetAllow holds the ranges that one VM may reach besides public ones.
	SoftnetAllow []string `json:"softnet_allow,omitempty"`
}

// New returns a backend. It runs nothing and writes no file. Its error joins
// one for each bad option, which starts with the option's key, such as tart.disk.
func New(opts Options) (*Backend, error) {
	exports, envErr := workerenv.Exports(opts.Env)
	if err := errors.Join(opts.validate(), envErr); err != nil {
		return nil, err
	}
	home, err := homeOf(opts)
	if err != nil {
		return nil, fmt.Errorf("tart.home is not set, and has no default: %w", err)
	}
	ours := filepath.Join(home, "pitcrew")
	return &Backend{
		tart: program{path: opts.Path, home: home},
		settings: workerSettings{
			DiskGB:    (opts.Disk + gigabyte - 1) / gigabyte,
			RunnerDir: path.Clean(cmp.Or(strings.TrimPrefix(opts.RunnerDir, "~/"), defaultRunnerDir)),
			Shares:    slices.Clone(opts.Shares),
			Softnet:   opts.Softnet,
		},
		exports: exports,
		workers: recordStore(filepath.Join(ours, "workers")),
		images:  recordStore(filepath.Join(ours, "images")),
		releases: runnerReleases{
			url:    cmp.Or(opts.ReleaseURL, defaultReleaseURL),
			client: cmp.Or(opts.HTTPClient, http.DefaultClient),
			cache:  folder(filepath.Join(ours, "runners")),
		},
	}, nil
}

func homeOf(opts Options) (string, error) {
	if home := cmp.Or(opts.Home, os.Getenv("TART_HOME")); home != "" {
		return filepath.Abs(home)
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, ".tart"), err
}
