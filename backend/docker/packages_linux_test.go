package docker_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// An aptFixture is a private engine, and an apt repository on its loopback.
// The repository has widget in two versions, gadget, broken, lost, whose file is missing,
// and resolver, which records the name servers that it was installed with.
type aptFixture struct {
	*testing.T
	engine     *enginetest.Engine
	owner      string
	repository http.Handler
	requests   atomic.Int64
	down       atomic.Bool
}

func newAptFixture(t *testing.T) *aptFixture {
	t.Helper()
	if _, err := exec.LookPath("apt-get"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: the image is made of the host's apt")
	}
	dir := t.TempDir()
	index := makeDeb(t, dir, "widget", "1.0", "") + makeDeb(t, dir, "widget", "2.0", "") + makeDeb(t, dir, "gadget", "1.0", "") +
		makeDeb(t, dir, "broken", "1.0", "echo no licence; exit 1") + makeDeb(t, dir, "lost", "1.0", "") +
		makeDeb(t, dir, "resolver", "1.0", "sed -n /^nameserver/p /etc/resolv.conf >/opt/resolver")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Packages"), []byte(index), 0o644))
	require.NoError(t, os.Remove(filepath.Join(dir, "lost_1.0.deb")))

	f := &aptFixture{T: t, engine: enginetest.New(t, enginetest.Options{}), owner: uniqueName()}
	f.repository = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		if f.down.Load() {
			http.Error(w, "down", http.StatusForbidden)
			return
		}
		http.ServeFile(w, r, filepath.Join(dir, filepath.Base(r.URL.Path)))
	})
	f.server("127.0.0.1:80", f.repository).Start()
	return f
}

// makeDeb writes a package that holds its version in /opt/NAME, and returns its entry for the index.
func makeDeb(t *testing.T, dir, name, version, postinst string) string {
	t.Helper()
	root := t.TempDir()
	control := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: Acme\nDescription: made up\n", name, version)
	files := map[string]string{"DEBIAN/control": control, "DEBIAN/postinst": "#!/bin/sh\n" + postinst, "opt/" + name: name + " " + version + "\n"}
	for file, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, file), []byte(text), 0o755))
	}
	file := name + "_" + version + ".deb"
	said, err := exec.CommandContext(t.Context(), "dpkg-deb", "--build", "-Znone", root, filepath.Join(dir, file)).CombinedOutput()
	require.NoError(t, err, "%s", said)
	content, err := os.ReadFile(filepath.Join(dir, file))
	require.NoError(t, err)
	return fmt.Sprintf("%sFilename: %s\nSize: %d\nSHA256: %x\n\n", control, file, len(content), sha256.Sum256(content))
}

func (f *aptFixture) server(address string, handler http.Handler) *httptest.Server {
	server := &httptest.Server{Listener: f.engine.Listen(address), Config: &http.Server{Handler: handler, ErrorLog: log.New(f.Output(), "", 0)}}
	f.Cleanup(server.Close)
	return server
}

// image loads an image that has the host's apt, with one source.
func (f *aptFixture) image(source string) string {
	f.Helper()
	opts := standin.Options{
		RunScript: backendtest.RunnerScript(),
		Changes:   []string{"ENV HOME=/home/runner", "WORKDIR /home/runner"},
		Programs:  map[string]string{"/usr/lib/apt/methods/store": "/usr/lib/apt/methods/store", "/usr/lib/apt/methods/http": "/usr/lib/apt/methods/http"},
		Links:     map[string]string{"/usr/lib/apt/methods/https": "http", "/usr/bin/ldconfig": "true", "/usr/bin/start-stop-daemon": "true"},
		Files:     map[string]string{"/etc/apt/sources.list": "deb [trusted=yes] " + source + " ./\n"},
	}
	for _, name := range []string{"apt-get", "dpkg", "dpkg-deb", "dpkg-split", "diff", "sed", "tar", "true"} {
		opts.Programs["/usr/bin/"+name] = "/usr/bin/" + name
	}
	for _, name := range []string{"/usr/share/dpkg/cputable", "/usr/share/dpkg/tupletable"} {
		text, err := os.ReadFile(name)
		require.NoError(f, err)
		opts.Files[name] = string(text)
	}
	for _, name := range []string{"/var/lib/dpkg/status", "/var/log/apt/history.log", "/var/lib/apt/extended_states", "/etc/apt/apt.conf.d/empty", "/etc/apt/preferences.d/empty"} {
		opts.Files[name] = ""
	}
	return f.engine.Image(opts)
}

// open acts as a new process.
func (f *aptFixture) open(opts docker.Options) *docker.Backend {
	f.Helper()
	opts.Host = f.engine.Host
	opts.Network = "host"
	b, err := docker.New(opts)
	require.NoError(f, err)
	f.Cleanup(func() { assert.NoError(f, b.Close()) })
	return b
}

func (f *aptFixture) resolve(base string, opts docker.Options) (backend.Resolved, error) {
	return f.open(opts).Resolve(f.Context(), backend.ResolveRequest{Owner: f.owner, Spec: profile.Spec{Name: "a", Image: base}, Refresh: true})
}

func (f *aptFixture) install(base string, packages ...string) backend.Resolved {
	f.Helper()
	resolved, err := f.resolve(base, docker.Options{Packages: packages})
	require.NoError(f, err)
	return resolved
}

func (f *aptFixture) prune(keep ...string) {
	f.Helper()
	require.NoError(f, f.open(docker.Options{}).Prune(f.Context(), backend.PruneRequest{Owner: f.owner, Profile: "a", Keep: keep}))
}

func (f *aptFixture) images() (ids []string) {
	f.Helper()
	images, err := f.engine.API.ImageList(f.Context(), image.ListOptions{All: true})
	require.NoError(f, err)
	for _, found := range images {
		ids = append(ids, found.ID)
	}
	return ids
}

// job runs a script in a worker, and returns its output.
func (f *aptFixture) job(resolved backend.Resolved, script string) []string {
	f.Helper()
	worker := &fixture{TB: f.T, Backend: f.open(docker.Options{})}
	req := backend.Request{Name: uniqueName(), Owner: f.owner, Spec: profile.Spec{}.WithDefaults(), Image: resolved.Image}
	require.NoError(f, worker.Prepare(f.Context(), req))
	output := worker.run(req, script)
	require.NoError(f, worker.Destroy(f.Context(), req.Name))
	return output
}

func TestPackagesAreAddedOnceAndRollOutWhenTheyChange(t *testing.T) {
	t.Parallel()
	f := newAptFixture(t)
	base := f.image("http://127.0.0.1/")
	first := f.install(base, "widget", "gadget")
	assert.Equal(t, []string{"widget 2.0", "gadget 1.0", "1001 /home/runner unset"},
		f.job(first, `cat /opt/widget /opt/gadget; echo "$(id -u) $HOME ${DEBIAN_FRONTEND-unset}"; ls -d /.pitcrew-apt 2>/dev/null`))
	before, err := f.engine.API.ImageInspect(t.Context(), base)
	require.NoError(t, err)
	built, err := f.engine.API.ImageList(t.Context(), image.ListOptions{Filters: filters.NewArgs(filters.Arg("reference", "pitcrew.invalid/built"))})
	require.NoError(t, err)
	require.Len(t, built, 1)
	after, err := f.engine.API.ImageInspect(t.Context(), built[0].ID)
	require.NoError(t, err)
	assert.Equal(t, before.Config.User, after.Config.User)
	assert.Equal(t, before.Config.Env, after.Config.Env)

	f.prune(first.Image)
	requests := f.requests.Load()
	assert.Equal(t, first, f.install(base, "gadget", "widget", "gadget"))
	assert.Equal(t, requests, f.requests.Load(), "nothing is built again")

	second := f.install(base, "widget", "widget=1.0")
	assert.NotEqual(t, first.Fingerprint, second.Fingerprint)
	f.prune(second.Image)
	assert.NotContains(t, f.images(), first.Image)
	assert.Equal(t, []string{"widget 1.0"}, f.job(second, "cat /opt/*get"))

	third := f.install(f.image("http://127.0.0.1/"), "widget=1.0")
	assert.NotEqual(t, second.Fingerprint, third.Fingerprint)
	f.prune()
	assert.Len(t, f.images(), 2, "only the bases are left")
}

func TestPackagesGoOnTopOfABuiltImageAndKeepTheAgeOfItsBase(t *testing.T) {
	t.Parallel()
	f := newAptFixture(t)
	base := f.image("http://127.0.0.1/")
	p := newProject(t, "FROM "+base+"\nRUN echo built >/tmp/note\nUSER 1234:5678\n")
	opts := p.options()
	opts.Packages = []string{"gadget"}
	resolved, err := f.resolve("", opts)
	require.NoError(t, err)
	f.prune(resolved.Image)
	assert.Equal(t, []string{"built", "gadget 1.0", "1234 5678"}, f.job(resolved, "cat /tmp/note /opt/gadget; echo $(id -u) $(id -g)"))

	// The engine dates an image itself, so the base is made older on its way to the backend.
	proxy := enginetest.NewProxy(t, f.engine.Host)
	older, err := f.engine.API.ImageInspect(t.Context(), base)
	require.NoError(t, err)
	older.Created = time.Now().AddDate(0, -2, 0).Format(time.RFC3339)
	proxy.Spoil(base+"/json", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		assert.NoError(t, json.NewEncoder(w).Encode(older))
	})
	opts.Host = proxy.Host
	again, err := open(t, opts).Resolve(t.Context(), backend.ResolveRequest{Owner: f.owner, Spec: profile.Spec{Name: "a"}})
	require.NoError(t, err)
	assert.Equal(t, resolved.Image, again.Image)
	assert.Contains(t, fmt.Sprint(again.Warnings), "the image "+base+" was created on")

	f.prune()
	assert.Len(t, f.images(), 1)
}

func TestAFailedInstallationNamesItsCauseAndLeavesTheLastGoodImage(t *testing.T) {
	t.Parallel()
	f := newAptFixture(t)
	base := f.image("http://127.0.0.1/")
	withoutApt := f.engine.Image(standin.Options{RunScript: "exit"})
	good := f.install(base, "gadget")
	images := f.images()
	fails := func(base, name, want string) {
		t.Helper()
		_, err := f.resolve(base, docker.Options{Packages: []string{name}})
		require.Error(t, err, name)
		assert.Regexp(t, "(?s)^add packages to "+base+": "+want, err.Error())
	}
	fails(base, "gizmo", "a package is unknown to apt.*check the names.*\nE: Unable to locate package gizmo$")
	fails(base, "w.dget", "a package is unknown to apt.*w.dget")
	fails(base, "widget=3.0", "a package is unknown to apt.*Version '3.0' for 'widget' was not found")
	fails(base, "lost", "apt could not download a package.*docker.proxy.*404")
	fails(base, "broken", "the installation exited with status 100.*no licence")
	fails(withoutApt, "widget", "the image has no apt-get: use one that is based on Debian or Ubuntu")
	f.down.Store(true)
	fails(base, "widget", "apt could not fetch its package lists.*docker.proxy.*http://127.0.0.1/.*403")

	assert.ElementsMatch(t, images, f.images())
	assert.Equal(t, good, f.install(base, "gadget"))
	assert.Equal(t, []string{"gadget 1.0"}, f.job(good, "cat /opt/gadget"))
}

func TestPackagesComeThroughAProxyWhosePasswordIsKeptOutOfTheImage(t *testing.T) {
	t.Parallel()
	f := newAptFixture(t)
	f.server("127.0.0.1:3128", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:s3cret!")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		f.repository.ServeHTTP(w, r)
	})).Start()
	opts := docker.Options{Packages: []string{"gadget"}, Proxy: docker.Proxy{HTTP: profile.NewSecret("http://me:s3cret%21@127.0.0.1:3128")}}
	resolved, err := f.resolve(f.image("http://mirror.invalid/"), opts)
	require.NoError(t, err)
	assert.Equal(t, []string{"gadget 1.0"}, f.job(resolved, "cat /opt/gadget"))
	for _, id := range f.images() {
		history, err := f.engine.API.ImageHistory(t.Context(), id)
		require.NoError(t, err)
		_, raw, err := f.engine.API.ImageInspectWithRaw(t.Context(), id) //nolint:staticcheck // it has the fields that the client drops
		require.NoError(t, err)
		assert.NotContains(t, fmt.Sprint(history, string(raw)), "s3cret")
	}
}

func TestPackagesComeFromAMirrorWithAPrivateNameAndCertificate(t *testing.T) {
	t.Parallel()
	f := newAptFixture(t)
	mirror := f.server("127.0.0.1:443", f.repository)
	mirror.StartTLS()
	// The server's certificate is for this name.
	base := f.image("https://example.com/")
	opts := docker.Options{Packages: []string{"gadget"}, ExtraHosts: map[string]string{"example.com": "127.0.0.1"}}
	_, err := f.resolve(base, opts)
	require.ErrorContains(t, err, "docker.ca_file")

	opts.RootCAs = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mirror.Certificate().Raw})
	resolved, err := f.resolve(base, opts)
	require.NoError(t, err)
	assert.Equal(t, []string{"gadget 1.0"}, f.job(resolved, "cat /opt/gadget"))
}

func TestPackagesAreInstalledWithTheProfilesNameServers(t *testing.T) {
	t.Parallel()
	f := newAptFixture(t)
	resolved, err := f.resolve(f.image("http://127.0.0.1/"), docker.Options{Packages: []string{"resolver"}, DNS: []string{"127.0.0.7", "127.0.0.8"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"nameserver 127.0.0.7", "nameserver 127.0.0.8"},
		f.job(resolved, "cat /opt/resolver; sed -n /127.0.0.7/p /etc/resolv.conf"))
}
