package docker

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/containerd/platforms"
	"github.com/docker/docker/api/types/container"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
	"github.com/pitcrew/pitcrew/internal/profile/allow"
	"github.com/pitcrew/pitcrew/profile"
)

const defaultPIDs = 8192

// workerSettings is the options that affect workers, checked and with their defaults.
type workerSettings struct {
	platform   *ocispec.Platform // nil for the engine's own
	pids       int64
	shmSize    int64
	runnerDirs []string
	network    string
	build      Build
	buildArgs  map[string]string
	packages   []string

	firewallImage string
	proxies       []allow.Entry
	extraHosts    map[string]string
	mirrorDir     string

	// otherOptionsDigest covers every option that shapes a worker and has no field above. It is empty if none is set.
	otherOptionsDigest string
	host               container.HostConfig // the settings that go to the engine as they are
	env                map[string]profile.Secret
	ca                 string
	verify             []string
	devicePools        []devicePool
	caches             []Cache
	sidecar            *sidecarSettings // nil for none

	private []string
}

// problems collects one error for each bad option.
type problems []error

// refuse adds an error that shows the value.
func (p *problems) refuse(key string, value any, remedy string) {
	*p = append(*p, fmt.Errorf("%s is %#v: %s", key, value, remedy))
}

func (p *problems) refuseIf(bad bool, key string, value any, remedy string) {
	if bad {
		p.refuse(key, value, remedy)
	}
}

// add adds an error that does not show the value.
func (p *problems) add(key, fault string) { *p = append(*p, fmt.Errorf("%s %s", key, fault)) }

func settingsOf(opts Options) (workerSettings, problems) {
	var p problems
	s := workerSettings{
		pids:               cmp.Or(opts.PIDs, defaultPIDs),
		shmSize:            opts.ShmSize,
		runnerDirs:         []string{"/home/runner", "/actions-runner"},
		network:            opts.Network,
		buildArgs:          p.buildArgs(opts),
		packages:           p.packages(opts.Packages),
		otherOptionsDigest: otherOptionsDigestOf(opts),
		host:               p.hostSettings(opts),
		env:                p.environment(opts),
		ca:                 p.certificates(string(opts.RootCAs)),
		verify:             slices.Clone(opts.Verify),
		devicePools:        p.devicePools(opts),
		caches:             p.caches(opts),
		sidecar:            p.sidecar(opts),
		private:            slices.Clone(opts.Private),

		firewallImage: p.firewallImage(opts.FirewallImage),
		proxies:       opts.Proxy.entries(),
		extraHosts:    lowerKeys(opts.ExtraHosts),
		mirrorDir:     opts.MirrorDir,
	}
	p.refuseIf(opts.PIDs < -1, "docker.pids", opts.PIDs, "use a number above 0, or -1 for no limit")
	p.refuseIf(opts.ShmSize < 0, "docker.shm_size", opts.ShmSize, "use a size such as 1GiB")
	if dir := opts.RunnerDir; dir != "" {
		p.refuseIf(!path.IsAbs(dir), "docker.runner_dir", dir, "use an absolute path in the image, such as /home/runner")
		s.runnerDirs = []string{path.Clean(dir)}
	}
	if opts.Platform != "" {
		platform, err := platforms.Parse(opts.Platform)
		p.refuseIf(err != nil || platform.OS != "linux", "docker.platform", opts.Platform, "use a Linux platform, such as linux/amd64 or linux/arm64")
		s.platform = &platform
	}
	if build := opts.Build; build != (Build{}) {
		p.refuseIf(!filepath.IsAbs(build.Dockerfile), "build.dockerfile", build.Dockerfile, "use the absolute path of a Dockerfile")
		p.refuseIf(build.Context != "" && !filepath.IsAbs(build.Context), "build.context", build.Context, "use the absolute path of a folder")
		s.build = Build{build.Dockerfile, cmp.Or(build.Context, filepath.Dir(build.Dockerfile))}
	}
	for _, command := range opts.Verify {
		p.refuseIf(strings.TrimSpace(command) == "" || strings.Contains(command, "\x00"), "verify", command, "use a shell command, such as git --version")
	}
	p.targets(s)
	return s, p
}

// otherOptionsDigestOf returns a digest of the options. It leaves out those that do not affect workers, and those that
// the fingerprint already has with their defaults.
func otherOptionsDigestOf(o Options) string {
	o.Host = ""
	o.Private = nil
	o.FirewallImage = ""
	o.MirrorDir = ""
	o.Build = Build{}
	o.BuildArgs = nil
	o.Packages = nil
	o.Platform = ""
	o.PIDs = 0
	o.ShmSize = 0
	o.RunnerDir = ""
	o.Network = ""
	if key := o.Key(); key != (Options{}).Key() {
		return key
	}
	return ""
}

// targets checks the paths in a worker that something is mounted on.
func (p *problems) targets(s workerSettings) {
	taken := map[string]bool{}
	for key, target := range s.targets() {
		isCacheInHome := strings.HasPrefix(key, "caches.") && strings.HasPrefix(target, "~/")
		coversRunner := slices.ContainsFunc(s.runnerDirs, func(dir string) bool { return hostpath.Within(dir, target) })
		switch {
		case !path.IsAbs(target) && !isCacheInHome:
			p.refuse(key, target, "use an absolute path in the worker, or for a cache one under ~/")
		case hostpath.Within(target, markerDir) || coversRunner:
			p.refuse(key, target, "the worker needs that folder as it is: use another")
		case key == "docker.tmpfs" && s.sidecar != nil && s.hidesFromSidecar(target):
			p.refuse(key, target, "with docker_in_jobs the worker shares that folder with its sidecar, which cannot see a tmpfs: use another folder")
		default:
			p.refuseIf(taken[target], key, target, "another mount, tmpfs or cache has that path: use each path only once")
		}
		taken[target] = true
	}
}

func (s workerSettings) platformName() string {
	if s.platform == nil {
		return ""
	}
	return platforms.Format(*s.platform)
}

// targets yields each option's key with the path in a worker that it mounts something on.
func (s workerSettings) targets() iter.Seq2[string, string] {
	type target struct{ key, path string }
	var all []target
	for _, m := range s.host.Mounts {
		all = append(all, target{"docker.mounts", m.Target})
	}
	for _, dir := range slices.Sorted(maps.Keys(s.host.Tmpfs)) {
		all = append(all, target{"docker.tmpfs", dir})
	}
	for _, c := range s.caches {
		if !c.belongsToSidecar() {
			all = append(all, target{"caches." + c.Name + ".path", c.Path})
		}
	}
	return func(yield func(string, string) bool) {
		for _, t := range all {
			if !yield(t.key, t.path) {
				return
			}
		}
	}
}
