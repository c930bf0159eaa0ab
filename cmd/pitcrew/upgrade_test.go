package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// releasedVariable names the path of the last release's pitcrew.
const releasedVariable = "PITCREW_TEST_RELEASED"

const (
	upgradeBudget = 3
	// gitHubAddress is in the private engine's network.
	gitHubAddress = "192.0.2.1"
	// countingRunScript numbers lines for as long as the runner lives, so that a lost or repeated one shows.
	countingRunScript = `#!/bin/sh
(n=0; while [ ! -e /tmp/over ]; do n=$((n+1)); echo "line $n"; sleep 0.2; done; echo "lines in all: $n") &
SSL_CERT_FILE=/etc/github.pem /bin/runner
status=$?
touch /tmp/over
wait
exit $status
`
	upgradeConfig = `github: {url: %q, ca_file: github.pem}
state_dir: state
shutdown: detach
listen: off
min_free_disk: off
admission: {budget: %d, lock_dir: ledger}
profiles:
  small: {image: %[3]q, max: 5}
  warm: {image: %[3]q, stopped: 1}
  held: {image: %[3]q}
`
)

// An upgrade is a host with a private engine, and a config that leaves the workers' network to PitCrew.
type upgrade struct {
	host
	engine *enginetest.Engine
}

func newUpgrade(t *testing.T) upgrade {
	t.Helper()
	engine := enginetest.New(t, enginetest.Options{Bridge: true})
	require.NoError(t, engine.AddAddress(gitHubAddress))
	// The config must be one that the release reads too, so it names no firewall image.
	engine.Docker("tag", engine.FirewallImage(), docker.DefaultFirewallImage)
	u := upgrade{host{T: t, github: githubtest.New(githubtest.Options{}), dir: t.TempDir()}, engine}
	u.env = []string{"GITHUB_TOKEN=" + u.github.Token(), "DOCKER_HOST=" + engine.Host, "HOME=" + u.dir}

	server := httptest.NewUnstartedServer(u.github)
	require.NoError(t, server.Listener.Close())
	server.Listener = engine.Listen(gitHubAddress + ":443")
	authority := serveTLS(t, server)
	self, err := os.Executable()
	require.NoError(t, err)
	image := engine.Image(standin.Options{
		RunScript: countingRunScript, Programs: map[string]string{"/bin/runner": self}, Files: map[string]string{"/etc/github.pem": authority},
	})
	u.write("github.pem", authority)
	u.write("pitcrew.yml", fmt.Sprintf(upgradeConfig, server.URL+"/acme/app", upgradeBudget, image))
	return u
}

// serveTLS starts a server at gitHubAddress, and returns the PEM text by which clients trust it.
func serveTLS(t *testing.T, server *httptest.Server) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(gitHubAddress)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func (u upgrade) write(name, text string) {
	require.NoError(u, os.WriteFile(filepath.Join(u.dir, name), []byte(text), 0o600))
}

// manager starts a program's manager in the engine's network. Its result sends a signal, and returns how the manager ended.
func (u upgrade) manager(program string) (stop func(os.Signal) error) {
	cmd := u.engine.NetworkCommand(program, "run")
	var log strings.Builder
	cmd.Dir, cmd.Env = u.dir, u.env
	cmd.Stdout, cmd.Stderr = &log, &log
	require.NoError(u, cmd.Start())
	stop = func(signal os.Signal) error {
		_ = cmd.Process.Signal(signal) // Wait tells if it had ended
		return cmd.Wait()
	}
	u.Cleanup(func() {
		_ = stop(os.Kill) // it has usually been stopped
		u.Logf("%s run\n%s", program, &log)
	})
	return stop
}

func (u upgrade) output(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(u.Context(), program, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (u upgrade) awaitOutput(pattern, program string, args ...string) {
	u.Helper()
	require.EventuallyWithT(u, func(t *assert.CollectT) {
		out, _ := u.output(program, args...) // a manager may still be starting
		assert.Regexp(t, pattern, out)
	}, patience, 100*time.Millisecond)
}

func (u upgrade) queue(name, label string) *githubtest.Job {
	return u.github.Queue(githubtest.JobSpec{Repository: "acme/app", Name: name, Labels: []string{label}})
}

func (u upgrade) await(phase githubtest.Phase, jobs ...*githubtest.Job) {
	u.Helper()
	for _, job := range jobs {
		require.EventuallyWithT(u, func(t *assert.CollectT) { assert.Equal(t, phase, job.State().Phase) }, patience, 10*time.Millisecond)
	}
}

// assertOutputIsWhole checks that history has each of a worker's lines once, and in order.
func (u upgrade) assertOutputIsWhole(worker string) {
	u.Helper()
	u.awaitOutput("lines in all", "pitcrew", "logs", worker)
	out, err := u.output("pitcrew", "logs", worker)
	require.NoError(u, err)
	total, err := strconv.Atoi(regexp.MustCompile(`lines in all: (\d+)`).FindStringSubmatch(out)[1])
	require.NoError(u, err)
	var want []string
	for n := range total {
		want = append(want, fmt.Sprint("line ", n+1))
	}
	assert.Equal(u, want, regexp.MustCompile(`(?m)^line \d+$`).FindAllString(out, -1), worker)
	assert.Contains(u, out, "completed with result: Succeeded")
	assert.NotContains(u, out, "[gap")
}

// mostAtOnce returns the most jobs that ran together, by GitHub's record.
func mostAtOnce(jobs []*githubtest.Job) (most int) {
	for _, job := range jobs {
		at := job.State().StartedAt
		running := slices.DeleteFunc(slices.Clone(jobs), func(other *githubtest.Job) bool {
			return other.State().StartedAt.After(at) || !other.State().FinishedAt.After(at)
		})
		most = max(most, len(running))
	}
	return most
}

func TestTheReleasedManagerIsReplacedUnderRunningJobs(t *testing.T) {
	released := os.Getenv(releasedVariable)
	if released == "" {
		t.Skipf("skipped: %s does not name the last release's pitcrew", releasedVariable)
	}
	current, err := exec.LookPath("pitcrew")
	require.NoError(t, err)
	for name, signal := range map[string]os.Signal{"detached": syscall.SIGTERM, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) { newUpgrade(t).replace(released, current, signal) })
	}
}

func (u upgrade) replace(released, current string, signal os.Signal) {
	stop := u.manager(released)
	u.awaitOutput(`warm +0 +0 +1 +0 +ready`, released, "status")
	u.awaitOutput("held", released, "pause", "held")
	early := u.queue("early", "small")
	early.Finish()
	u.await(githubtest.Succeeded, early)
	brief, long, longer := u.queue("ends between managers", "small"), u.queue("long", "small"), u.queue("longer", "small")
	u.await(githubtest.Running, brief, long, longer)
	queued, paused := u.queue("withheld before", "warm"), u.queue("paused", "held")
	u.awaitOutput(`warm +0 +0 +1 +1 +withheld`, released, "status")
	u.awaitOutput("line 3", released, "logs", long.State().Runner)
	assert.Equal(u, signal == syscall.SIGKILL, stop(signal) != nil)

	brief.Finish()
	u.engine.Docker("wait", brief.State().Runner)
	late := u.queue("queued between managers", "small")

	stop = u.manager(current)
	// There is room for one of the two.
	require.Eventually(u, func() bool {
		return queued.State().Phase == githubtest.Running || late.State().Phase == githubtest.Running
	}, patience, 10*time.Millisecond)
	u.awaitOutput(`units +3 +3 `, current, "status")
	u.awaitOutput(`held +0 .*paused`, current, "status")
	long.Finish()
	u.await(githubtest.Running, queued, late)
	all := []*githubtest.Job{early, brief, long, longer, queued, late}
	for _, job := range all {
		job.Finish()
	}
	u.await(githubtest.Succeeded, all...)
	u.awaitOutput(`small +0 .*ready`, current, "status")
	assert.Equal(u, githubtest.Queued, paused.State().Phase)
	u.awaitOutput("held", current, "resume", "held")
	paused.Finish()
	u.await(githubtest.Succeeded, paused)
	all = append(all, paused)

	assert.Equal(u, upgradeBudget, mostAtOnce(all))
	var want []string
	for _, job := range all {
		u.assertOutputIsWhole(job.State().Runner)
		want = append(want, job.State().Runner+" ended succeeded")
	}
	u.assertHistory(want)

	u.awaitOutput("No workers are left", current, "drain", "--wait")
	require.NoError(u, stop(syscall.SIGTERM))
	assert.Empty(u, u.github.Runners())
	assert.Len(u, u.github.ScaleSets(), 3)
	assert.NotRegexp(u, `(?m)^(small|warm|held)-`, u.engine.Docker("ps", "--all", "--format", "{{.Names}}"))
}

// assertHistory checks every job's worker, state and result.
func (u upgrade) assertHistory(want []string) {
	u.Helper()
	assert.EventuallyWithT(u, func(t *assert.CollectT) {
		out, err := u.output("pitcrew", "jobs", "--json")
		require.NoError(t, err, out)
		var jobs []history.Job
		require.NoError(t, json.Unmarshal([]byte(out), &jobs))
		var got []string
		for _, job := range jobs {
			got = append(got, fmt.Sprint(job.Runner, " ", job.State, " ", job.Result))
		}
		assert.ElementsMatch(t, want, got)
	}, patience, 100*time.Millisecond)
}
