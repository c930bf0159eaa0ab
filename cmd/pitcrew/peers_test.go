package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/testing/browsertest"
)

const sharedToken = "made-up-token-of-all-hosts"

// A member is a running manager that can list others as its peers.
type member struct {
	mac
	instance, site string
	// stop returns its log.
	stop func() string
}

func startMember(t *testing.T, name string) *member {
	m := &member{mac: newMac(t), instance: name}
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "token"), []byte(sharedToken+"\n"), 0o600))
	m.writeConfig("127.0.0.1:0")
	stop, await := m.logged("run")
	m.stop = sync.OnceValue(stop)
	m.site = await(`console is open url=(\S+)`)
	m.awaitStatus("ready")
	return m
}

func (m *member) writeConfig(listen string, peers ...string) {
	require.NoError(m, os.WriteFile(filepath.Join(m.dir, "pitcrew.yml"), fmt.Appendf(nil,
		"github: {url: %q}\nstate_dir: state\nmin_free_disk: off\ninstance: %s\nlisten: %s\nlisten_token_file: token\npeers: [%s]\n"+
			"profiles: {ios: {backend: tart, image: %q, tart: {path: %q, home: %q}}}",
		m.url, m.instance, listen, strings.Join(peers, ", "), macImage, m.tart.Path, m.tart.Home), 0o600))
}

// list gives the member these peers, and returns what the reload says.
func (m *member) list(peers ...string) string {
	m.writeConfig("127.0.0.1:0", peers...)
	return m.exits(0, "reload")
}

func (m *member) allHosts(exitStatus int) []peers.Host {
	var all struct{ Hosts []peers.Host }
	require.NoError(m, json.Unmarshal([]byte(m.exits(exitStatus, "status", "--all", "--json")), &all))
	return all.Hosts
}

func TestStatusShowsEveryHostOnceAndNoneAsZero(t *testing.T) {
	first, second := startMember(t, "auto"), startMember(t, "second")
	here := instance.OfHost()
	assert.Contains(t, first.exits(0, "status", "--all"), "The config has no peers")
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header) }))
	defer stranger.Close()
	assert.Contains(t, first.list(first.site, second.site, stranger.URL), "peer "+second.site+": added")

	job := second.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Name: "archive"})
	second.awaitStatus(`ios +1 `)
	out := first.exits(0, "status", "--all")
	assert.Regexp(t, `^HOST .*\n`+here+` +ios +\S+ +0 +0 +0 +0 +0 +ready\nsecond +ios +\S+ +1 .*\n\S+( +\?){7} +unknown: its answer is not from PitCrew.*\n\n`, out)
	assert.NotContains(t, out, sharedToken)
	assert.Regexp(t, `\nsecond +\S+ +ios .* busy `, first.exits(0, "status", "--all", "--workers"))
	assert.Equal(t, "ios-"+here, first.allHosts(0)[0].Status.Pools[0].ScaleSet)
	assert.Contains(t, first.exits(2, "status", "--all", "--state-dir", "state"), "name it with --config")
	job.Finish()

	// With its own manager stopped, a host is known in the list by its address.
	assert.NotContains(t, first.stop(), sharedToken)
	first.writeConfig(strings.TrimPrefix(first.site, "http://"), first.site, second.site)
	hosts := first.allHosts(0)
	require.Len(t, hosts, 2)
	assert.Equal(t, here, hosts[0].Name)
	assert.Contains(t, hosts[0].Problem, "no manager is running")
	assert.Equal(t, "second", hosts[1].Name)

	second.stop()
	hosts = first.allHosts(1)
	assert.Nil(t, hosts[1].Status)
	assert.Contains(t, hosts[1].Problem, "refused the connection")
}

func TestTheConsoleShowsTwoManagersAndNoticesOneStop(t *testing.T) {
	tab := browsertest.Tab(t)
	first, second := startMember(t, "first"), startMember(t, "second")
	defer first.stop()
	await := func(selector, pattern string) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			texts := fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("|")`, selector)
			shown, err := chromedp.Run(tab, chromedp.Evaluate[string](texts))
			assert.NoError(t, err)
			assert.Regexp(t, pattern, shown)
		}, patience, 50*time.Millisecond)
	}
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(first.consoleLink())))
	_, err := chromedp.Run(tab, chromedp.Evaluate[bool](`document.querySelector("nav a[href$='/hosts']").click(), true`))
	require.NoError(t, err)
	await(".instance, .host h2", `^first\|first$`)

	first.list(second.site, first.site)
	job := second.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}})
	await(".host h2, .host [data-label=busy]", `^first\|0\|second\|1$`)
	await(".tiles dd", `^1\|0\|`)

	job.Finish()
	second.stop()
	await(".host:last-child", `^127.0.0.1:\d+unknownIt refused the connection`)
	await(".tiles dd", `^\?\|\?\|\?\|\?$`)
}

func TestJobFindsARunOnEveryHost(t *testing.T) {
	first, second := startMember(t, "first"), startMember(t, "second")
	defer first.stop()
	first.list(first.site, second.site)
	run := func(m *member, name string) string {
		job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Name: name, RunID: 4711, Duration: time.Millisecond})
		m.awaitPhase(githubtest.Succeeded, 1, job)
		m.awaitPrinted("(?s)Job "+name+": succeeded.*Last lines", "job", job.State().Runner)
		return job.State().Runner
	}
	run(first, "lint")
	worker := run(second, "archive")

	assert.Regexp(t, `^2 jobs match.*\n\nHOST .*\nfirst .* lint\nsecond .* archive\n$`, first.exits(0, "job", "4711"))
	assert.Regexp(t, `(?s)^Job archive: succeeded.*host +second\n.*logs `+worker+"` on second", first.exits(0, "job", worker))
	assert.Regexp(t, `(?s)^Job archive: succeeded.*host +second\n`, first.exits(0, "job", second.url+"/actions/runs/4711"))
	assert.Contains(t, first.exits(1, "job", "4712"), "is not in the history of first, second")
	for _, page := range []string{"/hosts/jobs?id=4711", "/jobs/" + worker} {
		assert.Regexp(t, `(?s)^200 .*href="`+second.site+`/jobs/[^"]+">archive<`, first.get(first.site+page, sharedToken), page)
	}
	assert.Regexp(t, "^404 ", first.get(first.site+"/jobs/no-such-job", sharedToken))

	second.stop()
	assert.Regexp(t, `(?s)could not be searched: it refused the connection.*may be on a host that could not be searched`, first.exits(1, "job", worker))
	assert.Regexp(t, `(?s)"host": "first".*"unknown_hosts": \[`, first.exits(0, "job", "4711", "--json"))
}

func TestTheAPIIsReadOnlyAndNeedsTheToken(t *testing.T) {
	m, state := withConsole(t)
	stop, await := m.logged("run")
	defer stop()
	api := await(`console is open url=(\S+)`) + "/api/v1/"
	m.awaitStatus("ready")
	worker := m.runJob("private-name").Runner
	token := readPrivate(t, filepath.Join(state, "console-token"))

	for path, want := range map[string]string{
		"status":                             `^200 {"time":.*"profile":"ios"`,
		"jobs?name=PRIVATE&limit=1":          `^200 {"jobs":\[{.*` + worker,
		"jobs?since=2999-01-01T00:00:00Z":    `^200 {"jobs":\[\]}`,
		"job?id=" + worker:                   `^200 {"host":"[^"]+","report":{"job":{.*private-name`,
		"job?id=4711":                        `^200 {"host":"[^"]+","report":null}`,
		"job":                                `^400 .*is empty`,
		"jobs?result=purple":                 `^400 .*cannot match any job`,
		"jobs?limit=1001":                    `^400 .*from 1 to 1000`,
		"jobs?repo=acme/app":                 `^400 .*is not a parameter`,
		"jobs?name=100%":                     `^400 .*%25`,
		"jobs?branch=a;b":                    `^400 .*%3B`,
		"jobs?result=failed&result=canceled": `^400 .*more than once`,
		"jobs?page=!":                        `^400 .*an earlier answer`,
	} {
		assert.Regexp(t, want, m.get(api+path, token), path)
		assert.Regexp(t, "^401 ", m.get(api+path, ""), path)
	}
	post, err := http.NewRequestWithContext(t.Context(), http.MethodPost, api+"status", nil)
	require.NoError(t, err)
	post.Header.Set("Authorization", "Bearer "+token)
	assert.Regexp(t, "^405 ", m.fetch(http.DefaultClient, post))
}

func TestAPeerIsReadThroughTLSWithTheTokenThatItMade(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("skipped: macOS takes its certificate authorities from the keychain")
	}
	other, state := withConsole(t)
	stop, await := other.logged("run")
	defer stop()
	site, err := url.Parse(await(`console is open url=(\S+)`))
	require.NoError(t, err)
	other.awaitStatus("ready")
	worker := other.runJob("archive").Runner
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(site))
	defer proxy.Close()

	m := newMac(t)
	config := fmt.Appendf(nil, "peers: [{url: %q, token_file: %q}]", proxy.URL, filepath.Join(state, "console-token"))
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "pitcrew.yml"), config, 0o600))
	assert.Contains(t, m.exits(1, "status", "--all"), "unknown: its certificate is not trusted")

	authority := filepath.Join(m.dir, "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}), 0o600))
	m.env = append(m.env, "SSL_CERT_FILE="+authority)
	assert.Regexp(t, `\n127.0.0.1:\d+ +ios .* ready\n`, m.exits(0, "status", "--all"))
	assert.Contains(t, m.exits(0, "job", worker), "Job archive: succeeded")
}

// The last release took auto as a name like any other, so an upgrade from it is such a change too.
func TestAutoRenamesTheScaleSetAndAdoptsRunningWorkers(t *testing.T) {
	m := &member{mac: newMac(t), instance: "earlier"}
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "token"), []byte(sharedToken), 0o600))
	m.writeConfig("127.0.0.1:0")
	manager, _ := m.start()
	m.awaitStatus("ready")
	before := m.runJob("before")
	running := m.startJob("across")
	kill(t, manager)

	m.instance = "auto"
	m.writeConfig("127.0.0.1:0")
	assert.Contains(t, m.exits(0, "validate"), "instance: auto is "+instance.OfHost()+" on this host")
	stop, _ := m.logged("run")
	m.awaitStatus(`ios +1 .*ready`)
	assert.Contains(t, m.exits(0, "status", "--json"), `"scale_set": "ios-`+instance.OfHost()+`"`)
	for _, set := range m.github.ScaleSets() {
		require.Equal(t, set.Name != "ios-earlier", set.Session, "only the new scale set is given jobs: %s", set.Name)
	}
	running.Finish()
	m.awaitPhase(githubtest.Succeeded, 1, running)
	m.runJob("after")
	stop()
	assert.Contains(t, m.exits(0, "job", before.Runner), "Job before: succeeded")
	assert.Contains(t, m.exits(0, "job", running.State().Runner), "Job across: succeeded")
	m.assertNoWorkerIsLeft(running)
	m.exits(0, "teardown", "--yes")
	assert.Empty(t, m.github.ScaleSets(), "the earlier one goes too")
}
