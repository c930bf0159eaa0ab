package mirror_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/unixsocket"
	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
)

// node runs the shim as the runner does for a step.
func (j job) node(env []string, args ...string) (output string, status int) {
	shim := filepath.Join(j.dir, "node")
	require.NoError(j, os.WriteFile(shim, []byte(scripts.Shim("node24")), 0o600))
	cmd := exec.CommandContext(j.Context(), findNode(j.T), append([]string{shim}, args...)...)
	cmd.Dir = j.dir
	cmd.Env = append([]string{"RUNNER_TEMP=" + filepath.Join(j.dir, "_temp"), "ACTIONS_CACHE_SERVICE_V2=True", "ACTIONS_RESULTS_URL=" + j.host.url + "/"}, env...)
	text, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(text), exit.ExitCode()
	}
	require.NoError(j, err)
	return strings.TrimSpace(string(text)), 0
}

func (j job) script(name, text string) string {
	require.NoError(j, os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o600))
	return name
}

func (j job) resultsURLOfAStep(env ...string) string {
	output, status := j.node(env, j.script("url.js", "console.log(process.env.ACTIONS_RESULTS_URL)"))
	require.Zero(j, status, output)
	return output
}

func TestAnActionRunsAsItWouldWithoutTheShim(t *testing.T) {
	j := newHost(t).attach("worker", onMain)
	j.startRelay()
	for _, c := range []struct {
		args   []string
		output string
		status int
	}{
		{[]string{j.script("main.js", "console.log(require.main === module, process.env['INPUT_RESTORE-KEYS'], process.argv[1] === __filename, ...process.argv.slice(2))"), "--flag"}, "true go- true --flag", 0},
		{[]string{j.script("module.mjs", "console.log(await Promise.resolve(import.meta.url.endsWith(process.argv[1])))")}, "true", 0},
		{[]string{j.script("fails.js", "process.exitCode = 3")}, "", 3},
		{[]string{j.script("throws.js", "throw new Error('made up')")}, "Error: made up", 1},
		{[]string{"missing.js"}, "Cannot find module", 1},
		{[]string{"-e", "console.log(6 * 7); process.exit(5)"}, "42", 5},
	} {
		output, status := j.node([]string{"INPUT_RESTORE-KEYS=go-"}, c.args...)
		assert.Contains(t, output, c.output, c.args)
		assert.Equal(t, c.status, status, c.args)
	}
}

func TestTheShimChangesNothingUnlessTheRelayCanServe(t *testing.T) {
	h := newHost(t)
	j := h.attach("worker", onMain)
	direct := h.url + "/"
	assert.Equal(t, direct, j.resultsURLOfAStep(), "before there is a relay")
	process, relay := j.startRelay()

	closed := httptest.NewServer(nil)
	closed.Close()
	assert.Equal(t, closed.URL, j.resultsURLOfAStep("ACTIONS_RESULTS_URL="+closed.URL), "when the relay cannot reach GitHub")
	status, _ := j.do(http.MethodPost, relay.URL+"/pitcrew/hello", nil, []byte(`{"results": "`+direct+`"}`))
	assert.Equal(t, http.StatusForbidden, status, "a neighbour cannot say where GitHub is")

	assert.Equal(t, relay.URL+"/", j.resultsURLOfAStep())
	assert.Equal(t, direct, j.resultsURLOfAStep("ACTIONS_CACHE_SERVICE_V2="), "under version 1")
	assert.Equal(t, direct, j.resultsURLOfAStep("PITCREW_MIRROR=off"))
	assert.Equal(t, direct, j.resultsURLOfAStep("https_proxy="+closed.URL), "for a step with a proxy of its own")
	require.NoError(t, process.Process.Kill())
	_, err := process.Process.Wait()
	require.NoError(t, err)
	assert.Equal(t, direct, j.resultsURLOfAStep(), "when the relay has died")
}

func TestArtifactsNeverReachTheMirror(t *testing.T) {
	h := newHost(t)
	j := h.newJob("worker", onMain)
	h.mirror.Close()
	require.NoError(t, os.Remove(j.socket()))
	socket, err := unixsocket.Listen(j.socket())
	require.NoError(t, err)
	var offered atomic.Int32
	decliner := &httptest.Server{Listener: socket, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { offered.Add(1) })}}
	decliner.Start()
	t.Cleanup(decliner.Close)

	j.do(http.MethodPost, j.url+"/twirp/github.actions.results.api.v1.ArtifactService/CreateArtifact", j.callHeader("application/json"), []byte(`{"name": "report"}`))
	assert.Equal(t, 1, h.github.Calls(githubtest.OpArtifact))
	assert.Zero(t, offered.Load())
	assert.Empty(t, j.lookUp("go"))
	assert.EqualValues(t, 1, offered.Load(), "a lookup does")
}

// A proxy takes every tunnel to one address, whatever it is asked for.
type proxy struct {
	to string

	mu    sync.Mutex
	asked []string
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.asked = append(p.asked, r.Method+" "+r.Host+" "+r.Header.Get("Proxy-Authorization"))
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(r.Context(), "tcp", p.to)
	if err != nil {
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go io.Copy(server, client)     //nolint:errcheck // the tunnel ends with either side
	_, _ = io.Copy(client, server) // likewise
}

func TestTheRelayReachesGitHubThroughTheStepsProxyAndCertificates(t *testing.T) {
	h := newHost(t)
	archive := content(1, 200_000)
	h.hostedJob(onMain).save("go", archive)
	secure := httptest.NewTLSServer(h.github) // its certificate is for example.com
	t.Cleanup(secure.Close)
	tunnels := &proxy{to: secure.Listener.Addr().String()}
	proxyServer := httptest.NewServer(tunnels)
	t.Cleanup(proxyServer.Close)
	proxyURL := strings.Replace(proxyServer.URL, "://", "://ada:p%40ss@", 1)

	j := h.attach("worker", onMain)
	j.startRelay()
	j.script("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	env := []string{"ACTIONS_RESULTS_URL=https://example.com/", "https_proxy=" + proxyURL, "no_proxy=.corp.example"}
	assert.Equal(t, "https://example.com/", j.resultsURLOfAStep(env...), "the certificate is not trusted yet")
	env = append(env, "NODE_EXTRA_CA_CERTS=ca.pem")
	j.url = strings.TrimSuffix(j.resultsURLOfAStep(env...), "/")
	require.Contains(t, j.url, "http://127.0.0.1:")
	exempt, _ := j.node(env, j.script("exempt.js", "console.log(process.env.no_proxy)"))
	assert.Equal(t, ".corp.example,127.0.0.1", exempt)

	status, answer := j.do(http.MethodPost, j.url+cacheService+"GetCacheEntryDownloadURL", j.callHeader("application/json"), j.message("go", 0))
	assert.Equal(t, http.StatusOK, status)
	assert.True(t, bytes.Contains(answer, []byte("https://example.com/")), string(answer))
	tunnels.mu.Lock()
	defer tunnels.mu.Unlock()
	assert.Contains(t, tunnels.asked, "CONNECT example.com:443 Basic YWRhOnBAc3M=")
}
