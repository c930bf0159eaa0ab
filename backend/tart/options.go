package tart

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
)

// Options says where Tart is, and configures the workers. The zero value is usable.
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
	// Private lists the paths on this host that no share may expose, such as
	// credentials and the state directory. It does not affect workers.
	Private []string
	// Softnet is for specs that allow everything: their workers use the softnet program
	// too, which shortens their DHCP leases. All other workers use it anyway.
	Softnet bool
	// ReleaseURL is where GitHub's API describes the runner release that an
	// image with no runner gets. Empty means the latest on github.com.
	ReleaseURL string
	// HTTPClient fetches that release. Nil means [http.DefaultClient].
	HTTPClient *http.Client
}

// Key tells sets of options apart, so that a process can keep one backend for
// each. It is not meant to be stored.
func (o Options) Key() string {
	return fmt.Sprintf("%q %d %q %q %t %p", []string{o.Path, o.Home, o.RunnerDir, o.ReleaseURL}, o.Disk, o.Shares, o.Private, o.Softnet, o.HTTPClient)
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
		problems = append(problems, o.checkShare(share))
	}
	if o.ReleaseURL != "" {
		u, err := url.Parse(o.ReleaseURL)
		isWebAddress := err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
		refuseIf(!isWebAddress, "ReleaseURL", o.ReleaseURL, "use an address such as "+defaultReleaseURL)
	}
	return errors.Join(problems...)
}

// checkShare returns an error if a share would let a job see a private path.
func (o Options) checkShare(share string) error {
	match := validShare.FindStringSubmatch(share)
	if match == nil {
		return nil // refused already
	}
	for _, hidden := range o.Private {
		if hidden != "" && hostpath.Overlap(match[1], hidden) {
			return fmt.Errorf("tart.shares has %q, which would expose PitCrew's credentials or state (%s) to jobs: share a folder that is apart from it", match[1], hidden)
		}
	}
	return nil
}
