// Package tart runs workers as macOS or Linux VMs on a Mac, through the command
// line of Tart. It has been tested against a stand-in for Tart only.
//
// A Tart VM carries no labels, so each one that this package makes has a record
// under the Tart home, which is written before the VM and removed after it. No
// other VM is ever replaced, stopped or deleted. Everything inside a guest is
// done by short shell scripts through Tart's guest agent, which needs no
// address, password or SSH.
package tart

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
)

const (
	defaultRunnerDir  = "actions-runner"
	defaultReleaseURL = "https://api.github.com/repos/actions/runner/releases/latest"

	gigabyte = 1_000_000_000 // Tart's unit for disks
	mebibyte = 1 << 20       // and for memory
)

// Options says where Tart is, and shapes the workers. The zero value is usable.
type Options struct {
	// Path is the absolute path of the tart program. Empty means the one in
	// PATH, or else in Homebrew's folders or /Applications.
	Path string
	// Home is the absolute path of the folder that holds Tart's VMs and images.
	// Empty means TART_HOME, or else ~/.tart.
	Home string
	// Disk is the size of a worker's disk in bytes, rounded up to a whole
	// decimal GB. Zero means the image's own, which is also the least.
	Disk int64
	// RunnerDir is the folder in the guest that holds run.sh, either absolute or
	// under the home of the guest's user. Empty means ~/actions-runner.
	RunnerDir string
	// Shares are folders of the host that every worker sees, each in the form
	// [NAME:]PATH[:ro], with an absolute PATH. Only a lone one may lack a NAME.
	Shares []string
	// Softnet confines workers to public addresses and the host. It needs the softnet program.
	Softnet bool
	// ReleaseURL is where GitHub's API describes the runner release that an
	// image with no runner gets. Empty means the latest on github.com.
	ReleaseURL string
	// HTTPClient fetches that release. Nil means [http.DefaultClient].
	HTTPClient *http.Client
}

// Key is the same for options that are, so that a caller can keep one backend for each.
func (o Options) Key() string {
	return fmt.Sprintf("%q %d %q %t %p", []string{o.Path, o.Home, o.RunnerDir, o.ReleaseURL}, o.Disk, o.Shares, o.Softnet, o.HTTPClient)
}

// Backend runs workers in one Tart home. It holds no state, and is safe for
// concurrent use, also beside other backends and processes in the same home.
type Backend struct {
	tart     program
	shape    shape
	workers  shelf
	images   shelf
	releases releases
}

var (
	_ backend.Backend   = (*Backend)(nil)
	_ backend.Parker    = (*Backend)(nil)
	_ backend.Sampler   = (*Backend)(nil)
	_ backend.Sizer     = (*Backend)(nil)
	_ backend.DiskMeter = (*Backend)(nil)
	_ backend.Pruner    = (*Backend)(nil)
)

// shape is the options that make a worker what it is, with their defaults.
type shape struct {
	DiskGB    int64    `json:"disk_gb,omitempty"`
	RunnerDir string   `json:"runner_dir,omitempty"`
	Shares    []string `json:"shares,omitempty"`
	Softnet   bool     `json:"softnet,omitempty"`
}

// New returns a backend. It runs nothing and touches no file. Its error joins
// one for each bad option, which starts with the option's key, such as tart.disk.
func New(opts Options) (*Backend, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	home, err := homeOf(opts)
	if err != nil {
		return nil, fmt.Errorf("tart.home is not set, and has no default: %w", err)
	}
	ours := filepath.Join(home, "pitcrew")
	return &Backend{
		tart: program{path: opts.Path, home: home},
		shape: shape{
			DiskGB:    (opts.Disk + gigabyte - 1) / gigabyte,
			RunnerDir: path.Clean(cmp.Or(strings.TrimPrefix(opts.RunnerDir, "~/"), defaultRunnerDir)),
			Shares:    slices.Clone(opts.Shares),
			Softnet:   opts.Softnet,
		},
		workers: shelf(filepath.Join(ours, "workers")),
		images:  shelf(filepath.Join(ours, "images")),
		releases: releases{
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

var validShare = regexp.MustCompile(`^(?:[^:/]+:)?(/[^:]*)(?::ro)?$`)

func (o Options) validate() error {
	var problems []error
	refuseIf := func(bad bool, key string, value any, remedy string) {
		if bad {
			problems = append(problems, fmt.Errorf("%s is %#v: %s", key, value, remedy))
		}
	}
	refuseIf(o.Path != "" && !filepath.IsAbs(o.Path), "tart.path", o.Path, "use an absolute path, such as /opt/homebrew/bin/tart")
	refuseIf(o.Home != "" && !filepath.IsAbs(o.Home), "tart.home", o.Home, "use the absolute path of a folder")
	refuseIf(o.Disk != 0 && (o.Disk < gigabyte || o.Disk > 65535*gigabyte), "tart.disk", o.Disk, "use a size with a unit, such as 100GB")
	refuseIf(strings.HasPrefix(o.RunnerDir, "~") && !strings.HasPrefix(o.RunnerDir, "~/"), "tart.runner_dir", o.RunnerDir,
		"use a folder in the guest, such as ~/actions-runner or /opt/runner")
	for _, share := range o.Shares {
		refuseIf(!validShare.MatchString(share), "tart.shares", share, "use [NAME:]PATH[:ro] with an absolute path, such as cache:/Users/ci/cache:ro")
		refuseIf(len(o.Shares) > 1 && strings.HasPrefix(share, "/"), "tart.shares", share, "Tart needs a name for each of several shares: use NAME:PATH")
	}
	if o.ReleaseURL != "" {
		u, err := url.Parse(o.ReleaseURL)
		refuseIf(err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http", "ReleaseURL", o.ReleaseURL, "use an address such as "+defaultReleaseURL)
	}
	return errors.Join(problems...)
}
