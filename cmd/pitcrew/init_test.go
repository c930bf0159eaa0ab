package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
)

// firstHost returns a host whose private engine has a stand-in under the default image's
// name, with this script as its apt-get. Its proxy refuses each call that would reach a registry.
func firstHost(t *testing.T, aptGet string) (host, *enginetest.Engine, *enginetest.Proxy) {
	t.Helper()
	engine := enginetest.New(t, enginetest.Options{Bridge: true})
	options := withTools()
	options.Files["/bin/apt-get"] = "#!/bin/sh\n" + aptGet
	options.Programs = map[string]string{"/bin/sed": "/bin/sed"}
	require.NoError(t, engine.API.ImageTag(t.Context(), engine.Image(options), docker.DefaultImage))
	require.NoError(t, engine.API.ImageTag(t.Context(), engine.FirewallImage(), docker.DefaultFirewallImage))
	proxy := enginetest.NewProxy(t, engine.Host)
	proxy.Spoil("", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/images/create") || strings.Contains(r.URL.Path, "/distribution/") {
			http.Error(w, "no route to the registry", http.StatusInternalServerError)
			return
		}
		engine.ServeHTTP(w, r)
	})
	return newHost(t, proxy.Host), engine, proxy
}

// onTerminal runs a command that must succeed, and returns all that it showed.
// If interruptAt is not empty, it sends Ctrl-C at the first line with that text.
func (h host) onTerminal(interruptAt string, args ...string) string {
	h.Helper()
	cmd := h.command(args...)
	terminal, err := pty.Start(cmd)
	require.NoError(h, err)
	defer terminal.Close()
	var shown strings.Builder
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		shown.WriteString(lines.Text() + "\n")
		if interruptAt != "" && strings.Contains(lines.Text(), interruptAt) {
			_, err := io.WriteString(terminal, "\x03")
			require.NoError(h, err)
			interruptAt = ""
		}
	}
	require.NoError(h, cmd.Wait(), shown.String())
	return shown.String()
}

func TestInitOnATerminalBuildsTheImageThatTheManagerUsesAndRemoves(t *testing.T) {
	h, engine, _ := firstHost(t, "")
	before := h.imageIDs(engine.API)
	shown := h.onTerminal("", "init", h.url, "--no-docker-in-jobs")
	assert.Regexp(t, `(?s)Wrote pitcrew.yml.*pitcrew: adding packages to .*The image is ready.*Next:`, shown)
	assert.NoDirExists(t, h.dir+"/.local")
	built := h.imageIDs(engine.API)
	assert.Greater(t, len(built), len(before))

	h.write("pitcrew.yml", h.read("pitcrew.yml")+"listen: off\nmin_free_disk: off\n")
	manager, expect := h.start()
	h.awaitStatus("ready")
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
	assert.ElementsMatch(t, built, h.imageIDs(engine.API))
	assert.Empty(t, h.containersAndVolumes(engine.API), "the firewall's container goes with the manager")

	h.exits(0, "teardown", "--yes")
	assert.Equal(t, before, h.imageIDs(engine.API))
	assert.Empty(t, h.containersAndVolumes(engine.API))
	assert.NotContains(t, engine.Docker("network", "ls"), "pitcrew")
}

func TestInitLeavesTheEngineAloneOffATerminalOrWhenTold(t *testing.T) {
	h, _, proxy := firstHost(t, "")
	assert.NotContains(t, h.exits(0, "init", h.url), "image")
	assert.NotContains(t, h.onTerminal("", "init", h.url, "--no-build", "--config", "other.yml"), "image")
	assert.Zero(t, proxy.Calls())
}

func TestInitKeepsItsFileAndSucceedsWhenThereIsNoImage(t *testing.T) {
	const kept = `.*The config is kept.*pitcrew doctor.*Next:`
	initFails := func(h host, cause string, flags ...string) {
		t.Helper()
		assert.Regexp(t, "(?s)"+cause+kept, h.exits(0, append([]string{"init", h.url, "--build"}, flags...)...))
		h.exits(0, "validate")
		require.NoError(t, os.Remove(h.dir+"/pitcrew.yml"))
	}
	initFails(withoutEngine(t), `no Docker engine answers at .*absent.sock: start Docker`)

	h, engine, _ := firstHost(t, `printf 'E: \033[2Jno mirror\n'; exit 100`)
	initFails(h, `docker.sidecar.image: .*no route to the registry: check that`)
	initFails(h, `apt could not fetch its package lists: check .*\n  E: no mirror\n`, "--no-docker-in-jobs")
	assert.Empty(t, h.containersAndVolumes(engine.API))

	h, _, _ = firstHost(t, "sleep 600")
	assert.Regexp(t, "(?s)Stopped"+kept, h.onTerminal("reading the package lists", "init", h.url, "--no-docker-in-jobs"))
	h.exits(0, "validate")
}
