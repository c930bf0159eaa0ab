package main

import (
	"bufio"
	"encoding/base64"
	"encoding/pem"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
)

// An appSetup is a run of init --app, with its user at the terminal and in a browser.
type appSetup struct {
	host
	origin  string
	browser *http.Client // follows no redirect
	cmd     *exec.Cmd
	typed   io.Writer
	lines   *bufio.Scanner
	shown   string
}

// newAppSetup returns a host with no token, and a GitHub at which the browser is signed in as ada.
func newAppSetup(t *testing.T, start func(http.Handler) *httptest.Server) *appSetup {
	t.Parallel()
	s := &appSetup{host: host{T: t, github: githubtest.New(githubtest.Options{Users: []string{"ada", "grace"}}), dir: t.TempDir()}}
	server := start(s.github)
	t.Cleanup(server.Close)
	s.origin = server.URL
	s.browser = server.Client()
	s.browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	s.env = []string{"HOME=" + s.dir, "TMPDIR=" + t.TempDir(), "DOCKER_HOST=unix://" + filepath.Join(s.dir, "absent.sock")}
	return s
}

func (s *appSetup) begin(scope string, flags ...string) {
	s.cmd = s.command(append([]string{"init", "--app", s.origin + "/" + scope}, flags...)...)
	output, err := s.cmd.StdoutPipe()
	require.NoError(s, err)
	s.cmd.Stderr = s.cmd.Stdout
	s.typed, err = s.cmd.StdinPipe()
	require.NoError(s, err)
	require.NoError(s, s.cmd.Start())
	s.lines = bufio.NewScanner(output)
}

// await reads the output up to a line that matches, and returns the match.
func (s *appSetup) await(pattern string) string {
	s.Helper()
	for s.lines.Scan() {
		s.shown += s.lines.Text() + "\n"
		if match := regexp.MustCompile(pattern).FindString(s.lines.Text()); match != "" {
			return match
		}
	}
	require.FailNow(s, "the output ended without "+pattern, s.shown)
	return ""
}

// ends checks the exit status, and returns all the output.
func (s *appSetup) ends(status int) string {
	s.Helper()
	for s.lines.Scan() {
		s.shown += s.lines.Text() + "\n"
	}
	_ = s.cmd.Wait() // the status is checked
	s.Log(s.shown)
	require.Equal(s, status, s.cmd.ProcessState.ExitCode())
	assert.NotRegexp(s, `PRIVATE KEY|[0-9a-f]{40}`, s.shown, "neither the key nor the code is shown")
	return s.shown
}

func (s *appSetup) paste(line string) {
	_, err := io.WriteString(s.typed, line+"\n")
	require.NoError(s, err)
}

func (s *appSetup) visit(address string) string {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	require.NoError(s, err)
	return s.fetch(s.browser, request)
}

func (s *appSetup) firstPage() string { return s.visit(s.await(`http://\S+state=\w+`)) }

// portablePage returns the page that the link for other machines holds.
func (s *appSetup) portablePage() string {
	page, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(s.await(`^data:.*`), "data:text/html;base64,"))
	require.NoError(s, err)
	return string(page)
}

// submit presses the button of a page whose label ends so, and returns where GitHub sends the browser.
func (s *appSetup) submit(page, label string) string {
	s.Helper()
	form := regexp.MustCompile(`name="manifest" value="([^"]+)".*formaction="([^"]+)">[^<]*` + label + `<`).FindStringSubmatch(page)
	require.NotNil(s, form, page)
	answer, err := s.browser.PostForm(html.UnescapeString(form[2]), url.Values{"manifest": {html.UnescapeString(form[1])}})
	require.NoError(s, err)
	require.NoError(s, answer.Body.Close())
	require.Equal(s, http.StatusFound, answer.StatusCode)
	return answer.Header.Get("Location")
}

func (s *appSetup) app() githubtest.App {
	apps := s.github.Apps()
	require.Len(s, apps, 1)
	return apps[0]
}

func (s *appSetup) keyFile() string { return filepath.Join(".config", "pitcrew", s.app().Slug+".pem") }

// install installs the App once the command asks for that, and returns the output of its success.
func (s *appSetup) install(repositories ...string) string {
	s.Helper()
	s.await(`/github-apps/` + s.app().Slug + `/installations/new$`)
	require.True(s, s.github.InstallApp(s.app().Slug, repositories...))
	return s.ends(0)
}

// assertSignsIn checks the config with doctor, which fails for lack of an engine.
func (s *appSetup) assertSignsIn() {
	s.Helper()
	out, _ := s.command("doctor", "--no-worker").CombinedOutput()
	assert.Contains(s, string(out), "may manage runners")
}

func TestInitCreatesAnAppWithTheLeastPermissionsAndAConfigThatSignsIn(t *testing.T) {
	ofRepositories := map[string]string{"administration": "write", "metadata": "read"}
	for scope, want := range map[string]struct {
		owner       string
		permissions map[string]string
		installOn   []string
	}{
		"acme/app":  {"acme", ofRepositories, []string{"acme/app"}},
		"ada/notes": {"ada", ofRepositories, []string{"ada/notes"}},
		"ada/*":     {"ada", ofRepositories, nil},
		"acme":      {"acme", map[string]string{"organization_self_hosted_runners": "write", "metadata": "read"}, nil},
	} {
		t.Run(scope, func(t *testing.T) {
			s := newAppSetup(t, httptest.NewServer)
			s.github.AddRepository(githubtest.Repository{Name: "ada/notes"})
			s.begin(scope)
			back := s.submit(s.firstPage(), "on GitHub")
			assert.Regexp(t, `(?s)^200 .*Install on GitHub`, s.visit(back))
			assert.Regexp(t, `(?s)^200 .*Install on GitHub`, s.visit(back), "a reload")
			shown := s.install(want.installOn...)
			assert.Regexp(t, `(?s)Wrote pitcrew.yml.*is installed.*Next:\s+pitcrew doctor`, shown)
			assert.NotContains(t, shown, "warning")

			assert.Equal(t, want.owner, s.app().Owner)
			assert.Equal(t, want.permissions, s.app().Permissions)
			assert.Contains(t, readPrivate(t, filepath.Join(s.dir, s.keyFile())), "PRIVATE KEY")
			s.assertSignsIn()
		})
	}
}

func TestInitCreatesAnAppOverSSHWithNoTunnel(t *testing.T) {
	s := newAppSetup(t, httptest.NewServer)
	s.env = append(s.env, "SSH_CONNECTION=192.0.2.1 50000 192.0.2.2 22", "DISPLAY=:10")
	s.github.SetVisibility("acme/app", githubtest.Public)
	s.begin("acme/app")
	back := s.submit(s.portablePage(), "on GitHub")
	s.paste("\nyes")
	s.await("that text has no code in it")
	s.paste(back[:strings.Index(back, "code=")+12])
	s.await("check that the code is complete")
	s.paste(`  "` + back + `"` + "\r")
	assert.Contains(t, s.install("acme/app"), "is public, so pull requests from forks")
	s.assertSignsIn()
}

func TestInitOpensTheFirstPageOnADesktop(t *testing.T) {
	s := newAppSetup(t, httptest.NewServer)
	bin := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(bin, "opened"), 0o600))
	for _, opener := range []string{"xdg-open", "open"} {
		require.NoError(t, faketart.WriteProgram(filepath.Join(bin, opener), "#!/bin/sh\nprintf %s \"$1\" >\"${0%/*}/opened\"\n"))
	}
	s.env = append(s.env, "DISPLAY=:0", "PATH="+bin)
	s.begin("acme")
	opened, err := os.ReadFile(filepath.Join(bin, "opened"))
	require.NoError(t, err)
	s.visit(s.submit(s.visit(string(opened)), "on GitHub"))
	assert.NotContains(t, s.install(), "data:")
}

func TestInitAsksWhoOwnsARepositoryOnAPrivateServerWithItsOwnAuthority(t *testing.T) {
	var certificate []byte
	s := newAppSetup(t, func(h http.Handler) *httptest.Server {
		server := httptest.NewTLSServer(h)
		certificate = server.Certificate().Raw
		return server
	})
	s.spoil(githubtest.OpGetAccount, githubtest.Fault{Status: http.StatusUnauthorized})
	assert.Contains(t, s.exits(1, "init", "--app", s.origin+"/ada/notes"), "`pitcrew init --ca-file`")

	s.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	s.begin("ada/notes", "--ca-file", "ca.pem", "--key-dir", "my keys: #1")
	page := s.firstPage()
	assert.Contains(t, page, "ada is an organization")
	s.visit(s.submit(page, "ada is my own account"))
	s.install("ada/notes")
	assert.FileExists(t, filepath.Join(s.dir, "my keys: #1", s.app().Slug+".pem"))
	s.assertSignsIn()
}

func (s *appSetup) spoil(op githubtest.Op, fault githubtest.Fault) {
	s.github.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Op == op {
			return fault
		}
		return githubtest.Fault{}
	})
}

func TestInitTakesACodeOnlyWithItsStateAndAgainAfterAnOutage(t *testing.T) {
	s := newAppSetup(t, httptest.NewServer)
	s.begin("acme")
	back := s.submit(s.firstPage(), "on GitHub")
	withoutState, _, _ := strings.Cut(back, "&state=")
	home, _, _ := strings.Cut(back, "created")
	for _, address := range []string{withoutState, back + "X", home} {
		assert.Regexp(t, `^403 `, s.visit(address))
	}
	assert.Zero(t, s.github.Calls(githubtest.OpConvertManifest))

	s.spoil(githubtest.OpConvertManifest, githubtest.Fault{Status: http.StatusServiceUnavailable})
	assert.Regexp(t, `(?s)^502 .*reload the page`, s.visit(back))
	s.spoil(githubtest.OpFindInstallation, githubtest.Fault{Status: http.StatusUnauthorized})
	assert.Regexp(t, `^200 `, s.visit(back))
	s.await("warning: .*this machine's clock")
	s.github.Intercept(nil)
	s.github.InstallApp(s.app().Slug)
	s.ends(0)
}

func TestCtrlCLosesNoKey(t *testing.T) {
	s := newAppSetup(t, httptest.NewServer)
	s.begin("acme")
	back := s.submit(s.portablePage(), "on GitHub")
	require.NoError(t, s.cmd.Process.Signal(syscall.SIGINT))
	assert.Contains(t, s.ends(1), "run this command again within the hour")
	assert.NoFileExists(t, filepath.Join(s.dir, "pitcrew.yml"))

	// The next run takes the first one's address, and is interrupted while it fetches the key.
	s.begin("acme")
	process := s.cmd.Process
	s.github.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Op == githubtest.OpConvertManifest {
			assert.NoError(t, process.Signal(syscall.SIGINT))
			return githubtest.Fault{Delay: 100 * time.Millisecond}
		}
		return githubtest.Fault{}
	})
	s.paste(back)
	assert.Contains(t, s.ends(1), "The key and the config are kept: install it at http")
	s.github.InstallApp(s.app().Slug)
	s.assertSignsIn()
}

func TestInitKeepsTheKeyAndOverwritesNothingWhenFilesChangeMeanwhile(t *testing.T) {
	t.Run("both names are taken", func(t *testing.T) {
		s := newAppSetup(t, httptest.NewServer)
		s.begin("acme")
		back := s.submit(s.firstPage(), "on GitHub")
		s.write(s.keyFile(), "mine")
		s.write("pitcrew.yml", "mine too")
		s.paste(back)
		setting := s.await(`app: \{client_id: .*`)
		s.ends(1)
		assert.Equal(t, "mine", s.read(s.keyFile()))
		assert.Equal(t, "mine too", s.read("pitcrew.yml"))

		s.github.InstallApp(s.app().Slug)
		s.writeConfig("github: {url: %s/acme, %s}\nprofiles: {small: }", s.origin, setting)
		s.assertSignsIn()
	})
	t.Run("the key's folder is gone", func(t *testing.T) {
		s := newAppSetup(t, httptest.NewServer)
		s.begin("acme")
		back := s.submit(s.firstPage(), "on GitHub")
		require.NoError(t, os.RemoveAll(filepath.Join(s.dir, ".config")))
		s.paste(back)
		assert.Contains(t, s.install(), "move it, and correct private_key_file")
		s.assertSignsIn()
	})
}

func TestInitWritesNoConfigForAnAppOfAnotherAccount(t *testing.T) {
	s := newAppSetup(t, httptest.NewServer)
	s.begin("grace/notes")
	assert.Regexp(t, `(?s)^409 .*cannot serve`, s.visit(s.submit(s.firstPage(), "on GitHub")))
	assert.Contains(t, s.ends(1), `belongs to "ada"`)
	assert.FileExists(t, filepath.Join(s.dir, s.keyFile()))
	assert.NoFileExists(t, filepath.Join(s.dir, "pitcrew.yml"))
}

func TestInitRefusesWhatCannotWorkBeforeAnAppIsCreated(t *testing.T) {
	s := newAppSetup(t, httptest.NewServer)
	s.write("file", "text")
	for _, c := range []struct {
		status     int
		args, want string
	}{
		{2, "enterprises/big --app", "manage_runners:enterprise"},
		{2, "acme --key-dir keys", "add --app"},
		{2, "acme --app --ca-file file", "--ca-file holds no certificate"},
		{2, "acme --app --ca-file absent", "--ca-file cannot be read"},
		{1, "ada --app", "/ada/*"},
		{1, "acme --app --key-dir file/keys", "key could not be saved"},
		{1, "acme --app --config absent/pitcrew.yml", "write the config"},
		{1, "acme --app --config file", "already exists"},
	} {
		shown := s.exits(c.status, strings.Fields("init "+s.origin+"/"+c.args)...)
		assert.Contains(t, shown, c.want)
		assert.NotContains(t, shown, "state=")
	}
	left, err := os.ReadDir(s.dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}
