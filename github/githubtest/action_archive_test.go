package githubtest_test

import (
	"archive/tar"
	"compress/gzip"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// publish commits an action to acme/greet. It returns the commit, and the answer to a request for its archive.
func (c client) publish(a *githubtest.Action, v githubtest.Visibility) (string, answer) {
	sha, err := c.PublishAction("acme/greet", a.Files, v)
	require.NoError(c, err)
	return sha, c.blob(http.MethodGet, "https://github.com/acme/greet/archive/"+sha+".tar.gz", "")
}

func TestOnlyAPublicActionsArchiveIsServed(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	greet := &githubtest.Action{Files: fstest.MapFS{"bin/run": {Data: []byte("true"), Mode: 0o700}}}
	_, private := c.publish(greet, githubtest.Private)
	c.want(http.StatusNotFound, private)
	sha, public := c.publish(greet, githubtest.Public)
	assert.Regexp(t, "^[0-9a-f]{40}$", sha)
	c.want(http.StatusNotFound, c.blob(http.MethodGet, "https://github.com/acme/greet/archive/"+strings.Repeat("0", 40)+".tar.gz", ""))
	assert.Equal(t, githubtest.Traffic{ArchiveBytes: int64(len(public.raw)), ArchiveDownloads: 1}, c.Traffic())

	plain, err := gzip.NewReader(strings.NewReader(public.raw))
	require.NoError(t, err)
	files := tar.NewReader(plain)
	header, err := files.Next()
	require.NoError(t, err)
	assert.EqualValues(t, tar.TypeXGlobalHeader, header.Typeflag)
	assert.Equal(t, map[string]string{"comment": sha}, header.PAXRecords)
	for _, name := range []string{"/", "/bin/", "/bin/run"} {
		header, err = files.Next()
		require.NoError(t, err)
		assert.Equal(t, "greet-"+sha+name, header.Name)
		assert.EqualValues(t, 0o775, header.Mode)
	}
}

func TestRunnerTakesAnActionFromTheArchiveCacheAndFailsIfItIsDamaged(t *testing.T) {
	needNode(t)
	dir := t.TempDir()
	t.Setenv("ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE", dir)
	t.Setenv("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT", "1")
	c := newClient(t, githubtest.Options{})
	greet := action("acme/greet@v1", `console.log("from GitHub")`, "")
	spec := githubtest.JobSpec{Steps: []githubtest.Step{{Name: "greet", Uses: greet}}}
	sha, _ := c.publish(greet, githubtest.Public)

	job, printed := runSteps(t, spec)
	assert.Equal(t, "from GitHub\n", stepNamed(t, job, "greet").Log)
	assert.Contains(t, printed, "Z INFO ActionManager] Check if action archive 'acme/greet@"+sha+"' already exists in cache directory '"+dir+"'\n")
	assert.NotContains(t, printed, "Found action archive")

	_, other := c.publish(action("", `console.log("from the folder")`, ""), githubtest.Public)
	file := filepath.Join(dir, "acme_greet", sha+".tar.gz")
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, []byte(other.raw), 0o600))
	job, printed = runSteps(t, spec)
	assert.Equal(t, "from the folder\n", stepNamed(t, job, "greet").Log)
	assert.Contains(t, printed, "Z INFO ActionManager] Found action archive '"+file+"' in cache directory '"+dir+"'\n")

	require.NoError(t, os.Truncate(file, int64(len(other.raw)-1)))
	job, _ = runSteps(t, spec)
	assert.Equal(t, []string{"Set up job: failed"}, results(job))
	assert.Equal(t, githubtest.Failed, job.State().Phase)
}

func TestAJobsTokenHasItsRefsAndEndsWithIt(t *testing.T) {
	needNode(t)
	c := newClient(t, githubtest.Options{})
	c.runAt("refs/heads/next").save("go", "base")
	file := filepath.Join(t.TempDir(), "token")
	set := c.pool()
	job := c.Queue(githubtest.JobSpec{
		Repository: "acme/app", Labels: []string{"linux"}, Ref: "refs/pull/7/merge", BaseRef: "refs/heads/next", ReadOnlyCache: true,
		Endpoints: githubtest.Endpoints{ResultsURL: "https://results.example/"},
		Env:       map[string]string{"FILE": file},
		Steps: []githubtest.Step{
			{Uses: action("acme/tell@v1", `require("fs").writeFileSync(process.env.FILE, process.env.ACTIONS_RUNTIME_TOKEN)`, "")},
			{Run: "exec sleep 600"},
		},
	})
	set.receive(1)
	p := set.launch("r1")
	awaitFile(t, file)
	token, err := os.ReadFile(file)
	require.NoError(t, err)
	r := run{c, string(token)}
	assert.Equal(t, "base", r.restore("go"))
	assert.False(t, r.reserve("npm").OK)
	assert.EqualValues(t, 1, c.Traffic().ArchiveDownloads)

	job.Cancel()
	assert.Equal(t, "unauthenticated", r.lookUp("go").Code)
	<-p.exit
}
