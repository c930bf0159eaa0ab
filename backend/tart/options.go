package tart

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
	"github.com/pitcrew/pitcrew/internal/backend/workerenv"
	"github.com/pitcrew/pitcrew/internal/listlimit"
	"github.com/pitcrew/pitcrew/profile"
)

// Options says where Tart is, and configures the workers. The zero value is usable.
// Env and Shares may have up to 1,000 entries each.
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
	// Env is set for the hooks and the runner, after the guest's ~/.zprofile. It appears in no command line or record.
	Env map[string]profile.Secret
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
// each. It shows no secret, and is not meant to be stored.
func (o Options) Key() string {
	texts := []string{o.Path, o.Home, o.RunnerDir, o.ReleaseURL, envDigest(o.Env)}
	return fmt.Sprintf("%q %d %q %q %t %p", texts, o.Disk, o.Shares, o.Private, o.Softnet, o.HTTPClient)
}

var validShare = regexp.MustCompile(`^(?:[^:/]+:)?(/[^:]*)(?::ro)?$`)

func (o Options) validate() error {
	if err := listlimit.Check(map[string]int{"tart.shares": len(o.Shares), "env": len(o.Env)}); err != nil {
		return err
	}
	problems := []error{workerenv.CheckTotal(o.Env)}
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
	problems = append(problems, o.checkShares()...)
	if o.ReleaseURL != "" {
		u, err := url.Parse(o.ReleaseURL)
		isWebAddress := err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
		refuseIf(!isWebAddress, "ReleaseURL", o.ReleaseURL, "use an address such as "+defaultReleaseURL)
	}
	return errors.Join(problems...)
}

// checkShares returns an error for each share that would let a job see a private path.
func (o Options) checkShares() []error {
	if len(o.Shares) == 0 {
		return nil
	}
	private := hostpath.ResolveAll(o.Private)
	var faults []error
	for _, share := range o.Shares {
		match := validShare.FindStringSubmatch(share)
		if match == nil {
			continue // refused already
		}
		if i := slices.IndexFunc(private, hostpath.Resolve(match[1]).Overlaps); i >= 0 {
			faults = append(faults, fmt.Errorf("tart.shares has %q, which would expose PitCrew's credentials or state (%s) to jobs: share a folder that does not overlap that path", match[1], private[i].Name))
		}
	}
	return faults
}
