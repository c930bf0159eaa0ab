package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

const (
	strictPolicy = "version: 1\nmax_lifetime: 90d\n"
	loosePolicy  = "version: 1\n"
)

// newCheckout returns a world with no token, and a git checkout that has the nightly workflow.
func newCheckout(t *testing.T) (*world, string) {
	w, dir := newWorld(t, resttest.Options{}), t.TempDir()
	clear(w.env)
	t.Cleanup(func() { assert.Zero(t, w.github.Stats().Requests) })
	write(t, dir, resttest.Dir+"nightly.yml", nightly)
	git(t, dir, "init")
	return w, dir
}

func git(t *testing.T, dir string, args ...string) {
	command := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=Robin", "-c", "user.email=robin@example.com"}, args...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func (w *world) enterActions(name, event string) {
	w.env["GITHUB_ACTIONS"], w.env["GITHUB_EVENT_NAME"] = "true", name
	w.env["GITHUB_EVENT_PATH"] = write(w.t, w.t.TempDir(), "event.json", event)
}

func TestLintTakesFilesFoldersAndCheckouts(t *testing.T) {
	w, dir := newCheckout(t)
	file := write(t, dir, resttest.Dir+"round.yaml", strings.Replace(nightly, "17 3", "0 3", 1))
	write(t, dir, ".github/dependabot.yml", "version: 2\n")
	for _, paths := range [][]string{{dir}, {filepath.Join(dir, ".github")}, {filepath.Dir(file), file}} {
		out := w.exits(0, "lint", paths...).out
		assert.Contains(t, out, file+":6: warning: ")
		assert.Contains(t, out, "Checked 2 files: 0 errors, 1 warning.\n")
	}
	w.exits(1, "lint --strict", dir)
	assert.Equal(t, "round-minute", decode[schedules.LintResult](w, "lint", file).Findings[0].Code)

	got := w.exits(2, "lint", filepath.Join(dir, "absent.yml"), t.TempDir(), file)
	assert.Contains(t, got.out, "[round-minute]")
	assert.Contains(t, got.err, `absent.yml" cannot be read`)
	assert.Contains(t, got.err, "has no .yml or .yaml file")
	require.NoError(t, os.Truncate(file, 9<<20))
	assert.Contains(t, w.exits(2, "lint", file).err, "far too large")
}

func TestLintTakesNoFileAtACheckoutsRootForAWorkflow(t *testing.T) {
	w, _ := newCheckout(t)
	bare := t.TempDir()
	write(t, bare, ".git", "gitdir: elsewhere\n")
	write(t, bare, "settings.yml", "colour: green\n")
	got := w.exits(2, "lint", bare)
	assert.Contains(t, got.err, "has no .github/workflows")
	assert.NotContains(t, got.out, "settings.yml")
}

func TestLintAppliesTheCheckoutsPolicyUnlessGivenAnother(t *testing.T) {
	w, dir := newCheckout(t)
	assert.Equal(t, "Checked 1 file: 0 errors, 0 warnings.\n", w.exits(0, "lint", write(t, dir, policy.Path, strictPolicy)).out)
	assert.Contains(t, w.exits(1, "lint", filepath.Join(dir, resttest.Dir, "nightly.yml")).out, "[policy-lifetime]")
	w.exits(0, "lint", dir, "--policy", write(t, dir, "loose.yml", loosePolicy))
	assert.Contains(t, w.exits(2, "lint", dir, "--policy", write(t, dir, "bad.yml", "version: 1\ntier: low\n")).err, "bad.yml:2: ")
	w.exits(2, "lint", dir, "--policy", filepath.Join(dir, "absent.yml"))
	w.exits(2, "lint --policy=", dir)
}

func TestPullRequestCannotLoosenOrRemoveItsOwnPolicy(t *testing.T) {
	w, dir := newCheckout(t)
	w.enterActions("pull_request", `{"repository": {"default_branch": "trunk", "private": true}}`)
	file := write(t, dir, policy.Path, strictPolicy)
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-m", "Add a policy")
	write(t, dir, policy.Path, loosePolicy)
	assert.Contains(t, w.exits(0, "lint", dir).err, "::warning file="+policy.Path, "a shallow checkout cannot tell, and says so")

	git(t, dir, "update-ref", "refs/remotes/origin/trunk", "HEAD")
	got := w.exits(1, "lint", dir)
	assert.Contains(t, got.out, "[policy-lifetime]")
	assert.Empty(t, got.err)
	require.NoError(t, os.Remove(file))
	w.exits(1, "lint", dir)

	git(t, dir, "commit", "-am", "Remove the policy")
	git(t, dir, "update-ref", "refs/remotes/origin/trunk", "HEAD")
	assert.Empty(t, w.exits(0, "lint", dir).err)
}

func TestLintInActionsAnnotatesAndKnowsThatTheRepositoryIsPublic(t *testing.T) {
	w, dir := newCheckout(t)
	w.enterActions("push", `{"repository": {"private": false}}`)
	assert.Contains(t, w.exits(0, "lint", dir).out, "::warning file=.github/workflows/nightly.yml,line=11,title=self-hosted-public::")

	w.enterActions("schedule", `{}`)
	write(t, dir, resttest.Dir+"a,b:c%\n::notice::d.yml", strings.Replace(nightly, "17 3 * * *", `100%0A\n::notice::e`, 1))
	var commands []string
	for line := range strings.Lines(w.exits(1, "lint", dir).out) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			commands = append(commands, line)
		}
	}
	require.Len(t, commands, 1)
	assert.Contains(t, commands[0], "::error file=.github/workflows/a%2Cb%3Ac%25 %3A%3Anotice%3A%3Ad.yml,line=6,title=invalid-cron::")
	assert.Contains(t, commands[0], "100%250A")
}
