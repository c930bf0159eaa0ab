package docker_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func secrets(values map[string]string) map[string]profile.Secret {
	env := map[string]profile.Secret{}
	for name, value := range values {
		env[name] = profile.NewSecret(value)
	}
	return env
}

func certificate() string {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// reopen replaces the backend by one that knows nothing of it, as after a restart.
func (f *fixture) reopen(opts docker.Options) *fixture {
	next := *f
	next.Backend = open(f.TB, opts)
	return &next
}

// leftovers lists the containers that were made from the fixture's image.
func (f *fixture) leftovers() (names []string) {
	f.Helper()
	containers, err := f.api.ContainerList(f.Context(), container.ListOptions{All: true})
	require.NoError(f, err)
	for _, c := range containers {
		if c.Labels["pitcrew.standin"] == f.image {
			names = append(names, c.Names...)
		}
	}
	return names
}

func TestVariablesOfAnyBytesReachHooksAndRunnerButNoMetadata(t *testing.T) {
	t.Parallel()
	var value []byte
	for c := range 255 {
		value = append(value, byte(c+1))
	}
	value = append(value, "hunter2 '\"$(echo x)`echo y`\\c \\0101 %s }\n<z>\n\n"...)
	opts := docker.Options{
		Env:   secrets(map[string]string{"ODD": string(value), "EMPTY": "", "IFS": "e"}),
		Proxy: docker.Proxy{HTTPS: profile.NewSecret("http://me:hunter2@proxy.invalid:3128"), NoProxy: []string{".corp.invalid"}},
	}
	const same = `[ "${ODD}." = "$(cat /want; echo .)" ] && echo "same [${EMPTY-unset}] [$ACTIONS_RUNNER_INPUT_JITCONFIG]"`
	for shell, image := range map[string]standin.Options{
		"busybox": {},
		"dash":    {ShellOnly: true, Programs: map[string]string{"/bin/cat": "/bin/cat"}},
		"bash":    {Programs: map[string]string{"/bin/sh": "/bin/bash"}},
	} {
		t.Run(shell, func(t *testing.T) {
			image.Files = map[string]string{"/want": string(value)}
			f := newFixture(t, opts, image)
			for _, spec := range []profile.Spec{{Prerun: profile.Hook{Script: same}}, {Preinstall: profile.Hook{Script: same}}} {
				req := f.prepare(spec)
				output := f.reopen(opts).run(req, `[ "${ODD}." = "$(cat /want; echo .)" ] && echo "${https_proxy#*@} ${HTTPS_PROXY#*@} $NO_PROXY"`)
				assert.Equal(t, []string{"same [] []", "proxy.invalid:3128 proxy.invalid:3128 localhost,127.0.0.1,::1,.corp.invalid"}, output)
				metadata, err := json.Marshal(f.inspect(req.Name))
				require.NoError(t, err)
				assert.NotContains(t, string(metadata), "hunter2")
			}
		})
	}
}

func TestAJobSeesItsMountsLimitsNamesAndCA(t *testing.T) {
	t.Parallel()
	shared, ca := t.TempDir(), certificate()
	require.NoError(t, os.Chmod(shared, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(shared, "data"), []byte("shared\n"), 0o644))
	f := newFixture(t, docker.Options{
		Mounts:   []docker.Mount{{Source: shared, Target: "/home/runner/.config/shared"}},
		Tmpfs:    []docker.Tmpfs{{Path: "/etc/scratch", Size: 1 << 20}},
		Devices:  []string{"/dev/zero:/dev/nothing:r"},
		GroupAdd: []string{"4321"}, CapAdd: []string{"SYS_PTRACE"}, SecurityOpt: []string{"no-new-privileges", `seccomp={"defaultAction": "SCMP_ACT_ALLOW"}`},
		Ulimits: map[string]string{"nofile": "100:200"}, DNS: []string{"192.0.2.53"}, ExtraHosts: map[string]string{"db.invalid": "192.0.2.1"},
		Runtime: "runc", RootCAs: []byte("\ufeff" + strings.ReplaceAll(ca, "\n", "\r\n")),
	}, standin.Options{
		Files: map[string]string{"/etc/pki/bundle": "public roots", "/etc/scratch/old": ""},
		Links: map[string]string{"/etc/ssl/certs/ca-certificates.crt": "/etc/pki/bundle"},
	})
	req := f.prepare(profile.Spec{})
	output := strings.Join(f.run(req, `cat .config/shared/data; touch .config/shared/x; touch .config/mine && echo parent; `+
		`echo "echo ran" >/etc/scratch/x; cat /bin/sh >/etc/scratch/big; [ -c /dev/nothing ] && echo device; id -G; echo "files $(ulimit -n)"; `+
		`cat /proc/mounts /proc/self/status /etc/hosts /etc/resolv.conf "$SSL_CERT_FILE"; echo node; cat "$NODE_EXTRA_CA_CERTS"`), "\n") + "\n"
	for _, want := range []string{
		"shared\n", "Read-only file system", "parent\n", "device\n", "1001 4321\n", "files 100\n", "NoNewPrivs:\t1",
		"/etc/scratch tmpfs rw,nosuid,nodev,relatime,size=1024k", "192.0.2.1\tdb.invalid", "nameserver 192.0.2.53", "public roots\n" + ca, "node\n" + ca,
	} {
		assert.Contains(t, output, want)
	}
	assert.NotContains(t, output, "Permission denied")
	assert.Contains(t, fmt.Sprint(f.inspect(req.Name).HostConfig.CapAdd), "SYS_PTRACE")
}

func TestMountsThatWouldExposeTheEngineOrPitCrewAreRefused(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	for _, dir := range []string{"lib/state/history", "lib/stateless", "engine", "vault", "etc"} {
		require.NoError(t, os.MkdirAll(at(dir), 0o755))
	}
	require.NoError(t, os.WriteFile(at("vault/key"), nil, 0o600))
	require.NoError(t, os.Link(at("vault/key"), at("twin")))
	for link, target := range map[string]string{"door": "lib", "hall": at("door"), "etc/key": "../vault/key", "early": "later/on", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, at(link)))
	}
	mount := func(source string) error {
		_, err := docker.New(docker.Options{
			Host: "unix://" + at("engine/api"), Mounts: []docker.Mount{{Source: source, Target: "/data"}},
			Private: []string{at("lib/state"), at("etc/key"), at("later"), ""},
		})
		return err
	}
	for _, source := range []string{
		"/", "/run", "/var/run/docker.sock", "/var", "/var/lib/docker/volumes", "/proc/1", "/sys", "/dev/shm", at("any/docker.sock"),
		at("engine"), at("engine/api"), at("lib"), at("lib/state/"), at("lib/state/history"), at("lib/stateless/../state"),
		at("door"), at("hall/state/new"), at("etc"), at("vault"), at("twin"), at("early"),
	} {
		if err := mount(source); assert.Error(t, err, source) {
			assert.Regexp(t, `^docker\.mounts has .* which would expose`, err.Error())
		}
	}
	for _, source := range []string{at("lib/stateless"), at("door/stateless"), at("loop"), "/srv/data", "/system"} {
		assert.NoError(t, mount(source), source)
	}
}

func TestMountsThatWouldExposeDockersLoginsOrKeysAreRefused(t *testing.T) {
	for _, variable := range []string{"DOCKER_CONFIG", "DOCKER_CERT_PATH"} {
		dir := t.TempDir()
		t.Setenv(variable, filepath.Join(dir, "keys"))
		_, err := docker.New(docker.Options{Host: "unix://" + filepath.Join(t.TempDir(), "api"), Mounts: []docker.Mount{{Source: dir}}})
		assert.ErrorContains(t, err, "would expose Docker's logins and keys", variable)
	}
}

func TestAMountIsCheckedAgainWhenALinkHasChanged(t *testing.T) {
	t.Parallel()
	link, state := filepath.Join(t.TempDir(), "link"), t.TempDir()
	f := newFixture(t, docker.Options{Mounts: []docker.Mount{{Source: link, Target: "/data"}}, Private: []string{state}}, standin.Options{})
	req := f.request(profile.Spec{})
	require.NoError(t, os.Symlink(state, link))
	require.ErrorContains(t, f.Prepare(t.Context(), req), "would expose PitCrew's credentials or state")
	_, err := f.resolve(profile.Spec{})
	require.ErrorContains(t, err, "would expose")
}

func TestBadOptionsAreRefusedByKeyWithoutShowingSecrets(t *testing.T) {
	t.Parallel()
	paired := func(s docker.Sidecar) docker.Options { return docker.Options{DockerInJobs: true, Sidecar: s} }
	for want, opts := range map[string]docker.Options{
		"env has a bad name":                             {Env: secrets(map[string]string{"A=hunter2": ""})},
		"env.A contains a NUL":                           {Env: secrets(map[string]string{"A": "hunter2\x00"})},
		"env.A has 140000 bytes":                         {Env: secrets(map[string]string{"A": strings.Repeat("hunter2", 20000)})},
		"env.ACTIONS_RUNNER_INPUT_JITCONFIG is":          {Env: secrets(map[string]string{"ACTIONS_RUNNER_INPUT_JITCONFIG": "x"})},
		"env.NO_PROXY is also":                           {Env: secrets(map[string]string{"NO_PROXY": "x"}), Proxy: docker.Proxy{NoProxy: []string{"a"}}},
		"docker.proxy.http is not":                       {Proxy: docker.Proxy{HTTP: profile.NewSecret("me:hunter2@proxy")}},
		"docker.ca_file holds no":                        {RootCAs: []byte("hunter2")},
		"docker.ca_file contains more than certificates": {RootCAs: append([]byte(certificate()), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY"})...)},
		`docker.mounts is "data"`:                        {Mounts: []docker.Mount{{Source: "data"}}},
		`docker.tmpfs is "/.pitcrew"`:                    {Tmpfs: []docker.Tmpfs{{Path: "/.pitcrew/"}}},
		`caches.go.path is ""`:                           {Caches: []docker.Cache{{Name: "go"}}},
		`caches.go.path is "/a": another`:                {Caches: []docker.Cache{{Name: "go", Path: "/a/"}}, Tmpfs: []docker.Tmpfs{{Path: "/a"}}},
		`caches.go.path is "/home"`:                      {Caches: []docker.Cache{{Name: "go", Path: "/home"}}},
		`docker.tmpfs is "/home/runner/_work"`:           {DockerInJobs: true, Tmpfs: []docker.Tmpfs{{Path: "/home/runner/_work"}}},
		`caches is "a b"`:                                {Caches: []docker.Cache{{Name: "a b", Path: "/a"}}},
		`docker.devices is "/dev"`:                       {Devices: []string{"/dev"}},
		"docker.device_pool is":                          {DevicePool: []string{"kvm"}},
		"docker.gpus is":                                 {GPUs: []string{"all"}},
		"docker.group_add is":                            {GroupAdd: []string{""}},
		"docker.cap_add is":                              {CapAdd: []string{"A,B"}},
		"docker.security_opt has":                        {SecurityOpt: []string{"seccomp=/etc/profile.json"}},
		"docker.security_opt has a":                      {SecurityOpt: []string{"seccomp=TOKEN=hunter2"}},
		"docker.security_opt has a seccomp":              {SecurityOpt: []string{`seccomp={"private_key": "hunter2"}`}},
		`docker.security_opt is "seccomp:"`:              {SecurityOpt: []string{`seccomp:{"hunter2": 1}`}},
		`env has a bad name that starts "A:"`:            {Env: secrets(map[string]string{"A: hunter2": ""})},
		"docker.ulimits.nofile is":                       {Ulimits: map[string]string{"nofile": "2:1"}},
		"docker.dns is":                                  {DNS: []string{"ns.invalid"}},
		"docker.extra_hosts.db is":                       {ExtraHosts: map[string]string{"db": "x"}},
		"verify is":                                      {Verify: []string{" "}},
		"docker.network is":                              {DockerInJobs: true, Network: "host"},
		"docker.sidecar needs docker_in_jobs":            {Sidecar: docker.Sidecar{Cache: 1}},
		"docker.sidecar.image is":                        paired(docker.Sidecar{Image: "No Such"}),
		"docker.sidecar.daemon_json is not":              paired(docker.Sidecar{DaemonJSON: "[]"}),
		"docker.sidecar.daemon_json sets hosts":          paired(docker.Sidecar{DaemonJSON: `{"hosts": []}`}),
	} {
		opts.Host = "unix://" + filepath.Join(t.TempDir(), "api")
		if _, err := docker.New(opts); assert.Error(t, err, want) {
			assert.True(t, strings.HasPrefix(err.Error(), want), "%v", err)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestEveryWorkerOptionIsInTheFingerprint(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{Files: map[string]string{"/bin/dockerd": "", "/bin/docker": ""}})
	fingerprint := func(opts docker.Options) string {
		resolved, err := f.reopen(opts).resolve(profile.Spec{})
		require.NoError(t, err)
		return resolved.Fingerprint
	}
	seen, one := map[string]bool{}, []string{"1"}
	for i, opts := range []docker.Options{
		{}, {Env: secrets(map[string]string{"A": "1"})}, {Env: secrets(map[string]string{"A": "2"})}, {Proxy: docker.Proxy{HTTP: profile.NewSecret("http://a")}},
		{RootCAs: []byte(certificate())}, {Verify: []string{":"}}, {Caches: []docker.Cache{{Name: docker.ToolCache}}}, {Mounts: []docker.Mount{{Source: "/srv/a"}}},
		{Tmpfs: []docker.Tmpfs{{Path: "/a"}}}, {Devices: []string{"/dev/zero"}}, {DevicePool: []string{"/dev/zero"}}, {GPUs: one}, {GroupAdd: one},
		{CapAdd: []string{"KILL"}}, {SecurityOpt: []string{"no-new-privileges"}}, {Ulimits: map[string]string{"core": "0"}}, {DNS: []string{"::1"}},
		{ExtraHosts: map[string]string{"a": "::1"}}, {Runtime: "runc"},
		{DockerInJobs: true, Runtime: "runc", Sidecar: docker.Sidecar{Image: f.image}},
		{DockerInJobs: true, Sidecar: docker.Sidecar{Image: f.image, Privileged: true}},
		{DockerInJobs: true, Sidecar: docker.Sidecar{Image: f.image, Privileged: true, Resources: profile.Resources{CPUs: 1}}},
	} {
		got := fingerprint(opts)
		assert.False(t, seen[got], "options %d", i)
		seen[got] = true
	}
	assert.True(t, seen[fingerprint(docker.Options{Env: secrets(map[string]string{"A": "1"}), Private: []string{"/a"}, DNS: []string{}})])

	_, err := f.reopen(docker.Options{Runtime: "absent"}).resolve(profile.Spec{})
	require.ErrorContains(t, err, `docker.runtime is "absent", but the Docker engine has only `)
}

func TestAWorkerWithNoOptionsCostsNoCallForThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	proxy := enginetest.NewProxy(t, f.api.DaemonHost())
	f = f.reopen(docker.Options{Host: proxy.Host})
	req := f.request(profile.Spec{})
	before := proxy.Calls()
	require.NoError(t, f.Prepare(t.Context(), req))
	assert.EqualValues(t, 2, proxy.Calls()-before, "create and start")
	require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret("sleep 600")))
	// A shell that is slow to answer costs a wait too.
	assert.Contains(t, []int64{3, 4}, proxy.Calls()-before)
}

func TestAnImageIsVerifiedOnceAndNotUsedIfItFails(t *testing.T) {
	t.Parallel()
	opts := docker.Options{Env: secrets(map[string]string{"WANT": "it's"}), Verify: []string{`[ "$WANT" = "it's" ]`, `[ "$(id -u)" = 1001 ] && exit 0`}}
	f := newFixture(t, opts, standin.Options{})
	resolve := func(opts docker.Options) (checks int, err error) {
		_, err = open(t, opts).Resolve(t.Context(), backend.ResolveRequest{Owner: f.owner, Spec: profile.Spec{Image: f.image}, Progress: func(string) { checks++ }})
		return checks, err
	}
	for _, want := range []int{2, 0} {
		checks, err := resolve(opts)
		require.NoError(t, err)
		assert.Equal(t, want, checks)
	}
	opts.Verify = []string{"echo no compiler; exit 3"}
	for range 2 {
		_, err := resolve(opts)
		require.EqualError(t, err, `verify: "echo no compiler; exit 3" did not pass in the image `+f.image+`: it exited with status 3; its last output was "no compiler"`)
	}
	assert.Empty(t, f.leftovers())
}
