package githubtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// TestMain drops the variables of a real runner, in whose job the tests may run.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "ACTIONS_") || strings.HasPrefix(name, "GITHUB_") {
			os.Unsetenv(name)
		}
	}
	m.Run()
}

// startSteps gives a job to a runner, on the real clock.
func startSteps(t *testing.T, spec githubtest.JobSpec) (*githubtest.Job, *process) {
	t.Helper()
	c := newClient(t, githubtest.Options{})
	set := c.pool()
	spec.Repository = "acme/app"
	spec.Labels = []string{"linux"}
	job := c.Queue(spec)
	set.receive(1)
	return job, set.launch("r1")
}

// runSteps returns a job that has ended, and what its runner printed.
func runSteps(t *testing.T, spec githubtest.JobSpec) (*githubtest.Job, string) {
	t.Helper()
	job, p := startSteps(t, spec)
	require.Zero(t, <-p.exit)
	return job, p.output()
}

func results(job *githubtest.Job) (lines []string) {
	for _, step := range job.Steps() {
		lines = append(lines, step.Name+": "+string(step.Result))
	}
	return lines
}

func stepNamed(t *testing.T, job *githubtest.Job, name string) githubtest.StepResult {
	t.Helper()
	for _, step := range job.Steps() {
		if step.Name == name {
			return step
		}
	}
	require.FailNow(t, "no step is named "+name, "%+v", job.Steps())
	return githubtest.StepResult{}
}

func needNode(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI=true, and there is no node")
		t.Skip("skipped: there is no node")
	}
}

func action(name, main, post string) *githubtest.Action {
	files := fstest.MapFS{"dist/main.js": {Data: []byte(main)}, "dist/post.js": {Data: []byte(post)}}
	return &githubtest.Action{Name: name, Files: files, Main: "dist/main.js", Post: "dist/post.js"}
}

// awaitFile waits until a step has written a file.
func awaitFile(t *testing.T, file string) {
	t.Helper()
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(file)
		return len(text) > 0
	}, time.Minute, 5*time.Millisecond)
}

func TestJobMessagesShowTheWorkflowRefAndEvent(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		c.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Workflow: "ship.yml", Ref: "refs/tags/v1", Event: "release"})
		body := set.receive(1).Body
		assert.Contains(c, body, `"jobWorkflowRef":"acme/app/.github/workflows/ship.yml@refs/tags/v1"`)
		assert.Contains(c, body, `"eventName":"release"`)
	})
}

func TestFailedStepFailsTheJobAndItsOutputGoesOnlyToGitHub(t *testing.T) {
	job, printed := runSteps(t, githubtest.JobSpec{Steps: []githubtest.Step{
		{Run: "echo one; echo two >&2; sleep 0.05"},
		{Name: "test", Run: "(exit 3)\necho unreached"},
		{Name: "deploy", Run: "true"},
		{Name: "tidy", Run: "true", Always: true},
	}})
	assert.Equal(t, githubtest.Failed, job.State().Phase)
	assert.Equal(t, []string{
		"Set up job: succeeded", "Run echo one; echo two >&2; sleep 0.05: succeeded", "test: failed", "deploy: skipped", "tidy: succeeded", "Complete job: succeeded",
	}, results(job))
	assert.Equal(t, "one\ntwo\n", job.Steps()[1].Log)
	assert.GreaterOrEqual(t, job.Steps()[1].Duration, 50*time.Millisecond)
	assert.Equal(t, "##[error]Process completed with exit code 3.\n", job.Steps()[2].Log)
	assert.Regexp(t, `Running job: build\n[^\n]*Job build completed with result: Failed\n$`, printed)
}

func TestStepsRunUnderAFakeClockAndLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		job := c.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Steps: []githubtest.Step{{Run: "pwd"}}})
		set.receive(1)
		assert.Zero(c, <-set.launch("r1").exit)
		assert.Equal(c, githubtest.Succeeded, job.State().Phase)
		assert.Regexp(c, filepath.Base(dir)+`/runner-\d+/_work/app/app\n`, job.Steps()[1].Log)
	})
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestLogLargerThanARequestArrivesWhole(t *testing.T) {
	job, _ := runSteps(t, githubtest.JobSpec{Steps: []githubtest.Step{{Run: "head -c 3000000 /dev/zero"}}})
	assert.Len(t, job.Steps()[1].Log, 3_000_000)
}

func TestScriptSeesTheJobButNotWhatIsForActionsOrTheRunner(t *testing.T) {
	t.Setenv("ACTIONS_RUNNER_INPUT_JITCONFIG", "hidden")
	t.Setenv("OF_THE_WORKER", "inherited")
	job, _ := runSteps(t, githubtest.JobSpec{
		Ref: "refs/tags/v1", SHA: "c0ffee", Event: "release",
		Env:       map[string]string{"A": "job", "B": "job", "GITHUB_REF": "forged"},
		Endpoints: githubtest.Endpoints{ServerURL: "http://git.example", ResultsURL: "http://results.example/"},
		Steps:     []githubtest.Step{{Run: `env; cat "$GITHUB_EVENT_PATH"`, Env: map[string]string{"B": "step"}}},
	})
	log := "\n" + job.Steps()[1].Log
	for _, entry := range []string{
		"A=job", "B=step", "OF_THE_WORKER=inherited", "CI=true", "GITHUB_ACTIONS=true", "RUNNER_NAME=r1",
		"GITHUB_REPOSITORY=acme/app", "GITHUB_REF=refs/tags/v1", "GITHUB_REF_NAME=v1", "GITHUB_REF_TYPE=tag", "GITHUB_SHA=c0ffee",
		"GITHUB_EVENT_NAME=release", "GITHUB_SERVER_URL=http://git.example", "GITHUB_API_URL=http://git.example/api/v3",
	} {
		assert.Contains(t, log, "\n"+entry+"\n")
	}
	assert.Contains(t, log, `"full_name":"acme/app"`)
	assert.NotRegexp(t, `ACTIONS_(RUNNER_INPUT|RESULTS|RUNTIME)`, log)
}

func TestToolCacheIsTheFirstVariableThatIsSet(t *testing.T) {
	variables := []string{"AGENT_TOOLSDIRECTORY", "RUNNER_TOOLSDIRECTORY", "RUNNER_TOOL_CACHE"}
	toolCache := func() string {
		job, _ := runSteps(t, githubtest.JobSpec{Steps: []githubtest.Step{{Run: `cd "$RUNNER_TOOL_CACHE"; printf %s "$RUNNER_TOOL_CACHE"`}}})
		return job.Steps()[1].Log
	}
	for _, variable := range variables {
		t.Setenv(variable, "")
	}
	assert.Regexp(t, "/_work/_tool$", toolCache())
	for _, variable := range variables {
		dir := filepath.Join(t.TempDir(), "tools")
		t.Setenv(variable, dir)
		assert.Equal(t, dir, toolCache(), variable)
	}
}

func TestStepsHandOnVariablesAndPaths(t *testing.T) {
	job, _ := runSteps(t, githubtest.JobSpec{Steps: []githubtest.Step{
		{Run: `printf 'A=x<<y\nB<<END\none\ntwo=2\nEND\nNODE_OPTIONS=-x\n' >>"$GITHUB_ENV"; printf '/first\n/second\n' >>"$GITHUB_PATH"; echo hit=true >>"$GITHUB_OUTPUT"`},
		{Run: `echo "$A|$B|$NODE_OPTIONS|$PATH"`},
		{Run: `echo 'C<<END' >>"$GITHUB_ENV"`},
	}})
	steps := job.Steps()
	assert.Equal(t, map[string]string{"hit": "true"}, steps[1].Outputs)
	assert.Equal(t, "x<<y|one\ntwo=2|"+os.Getenv("NODE_OPTIONS")+"|/second:/first:"+os.Getenv("PATH")+"\n", steps[2].Log)
	assert.Equal(t, githubtest.Failed, steps[3].Result)
	assert.Contains(t, steps[3].Log, `the value of C does not end with the line "END"`)
}

func TestActionGetsItsInputsAndItsPostGetsItsState(t *testing.T) {
	needNode(t)
	greet := action("acme/greet@v1",
		`const e = process.env
		console.log(__filename, e["INPUT_RESTORE-KEYS"], e.ACTIONS_RESULTS_URL, e.ACTIONS_CACHE_SERVICE_V2, e.ACTIONS_RUNTIME_TOKEN === "t0ken", e.ACTIONS_RUNTIME_TOKEN)
		require("fs").appendFileSync(e.GITHUB_STATE, "key=" + e["INPUT_RESTORE-KEYS"] + "\n")`,
		`console.log(process.env.STATE_key)`)
	save := action("acme/save@v2", "", "")
	save.PostOnSuccess = true
	job, _ := runSteps(t, githubtest.JobSpec{
		Env:       map[string]string{"ACTIONS_RESULTS_URL": "forged"},
		Endpoints: githubtest.Endpoints{ResultsURL: "http://results.example/", RuntimeToken: "t0ken"},
		Steps: []githubtest.Step{
			{Name: "a", Uses: greet, With: map[string]string{"restore-keys": "go-"}},
			{Name: "b", Uses: greet, With: map[string]string{"restore-keys": "npm-"}},
			{Uses: save},
			{Name: "fail", Run: "false"},
			{Name: "late", Uses: greet},
		},
	})
	assert.Equal(t, []string{
		"Set up job: succeeded", "a: succeeded", "b: succeeded", "Run acme/save@v2: succeeded", "fail: failed", "late: skipped",
		"Post Run acme/save@v2: skipped", "Post b: succeeded", "Post a: succeeded", "Complete job: succeeded",
	}, results(job))
	assert.Contains(t, stepNamed(t, job, "a").Log, "/_work/_actions/acme/greet/v1/dist/main.js go- http://results.example/ True true ***\n")
	assert.Equal(t, "go-\n", stepNamed(t, job, "Post a").Log)
	assert.Equal(t, "npm-\n", stepNamed(t, job, "Post b").Log)
}

func TestActionThatCannotBeDownloadedFailsTheJobBeforeAnyStep(t *testing.T) {
	needNode(t)
	absent := &githubtest.Action{Name: "acme/absent@v1", Files: os.DirFS(filepath.Join(t.TempDir(), "absent")), Main: "main.js"}
	job, _ := runSteps(t, githubtest.JobSpec{Steps: []githubtest.Step{{Run: "true"}, {Uses: absent}}})
	assert.Equal(t, []string{"Set up job: failed"}, results(job))
	assert.Regexp(t, "acme/absent@v1.*no such file", job.Steps()[0].Log)
	assert.Equal(t, githubtest.Failed, job.State().Phase)
}

func TestFailedHookFailsTheJobButAlwaysStepsAndTheLastHookRun(t *testing.T) {
	for variable, script := range map[string]string{
		"ACTIONS_RUNNER_HOOK_JOB_STARTED":   `echo "FROM_HOOK=$GITHUB_REPOSITORY" >>"$GITHUB_ENV"; exit 1`,
		"ACTIONS_RUNNER_HOOK_JOB_COMPLETED": `echo "done$ACTIONS_RUNTIME_TOKEN"`,
	} {
		file := filepath.Join(t.TempDir(), "hook.sh")
		require.NoError(t, os.WriteFile(file, []byte(script), 0o600))
		t.Setenv(variable, file)
	}
	job, _ := runSteps(t, githubtest.JobSpec{Steps: []githubtest.Step{
		{Name: "build", Run: "true"},
		{Name: "always", Run: "echo $FROM_HOOK", Always: true},
	}})
	assert.Equal(t, []string{
		"Set up job: succeeded", "Set up runner: failed", "build: skipped", "always: succeeded", "Complete runner: succeeded", "Complete job: succeeded",
	}, results(job))
	assert.Equal(t, "acme/app\n", stepNamed(t, job, "always").Log)
	assert.Equal(t, "done\n", stepNamed(t, job, "Complete runner").Log)
	assert.Equal(t, githubtest.Failed, job.State().Phase)
}

func TestHooksOfARealRunnerAroundTheTestDoNotRun(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("ACTIONS_RUNNER_HOOK_JOB_COMPLETED", filepath.Join(t.TempDir(), "clean.sh"))
	job, _ := runSteps(t, githubtest.JobSpec{Steps: []githubtest.Step{{Name: "build", Run: "true"}}})
	assert.Equal(t, []string{"Set up job: succeeded", "build: succeeded", "Complete job: succeeded"}, results(job))
}

func TestTraceHasTheJobMessageAndEachStepButNoSecretOrOutput(t *testing.T) {
	t.Setenv("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT", "1")
	job, printed := runSteps(t, githubtest.JobSpec{
		Secrets: []string{`pass"<word>`},
		Env:     map[string]string{"PASSWORD": `pass"<word>`},
		Steps:   []githubtest.Step{{Name: "test", Run: `echo "$PASSWORD" $((6*7))out; echo ::add-mask::$((6*8)); echo $((6*8)); false`}},
	})
	assert.Equal(t, "*** 42out\n***\n##[error]Process completed with exit code 1.\n", job.Steps()[1].Log)
	const worker = `\[WORKER \d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ INFO `
	assert.Regexp(t, worker+`Worker\] Job message:\n`+worker+`Worker\]  \{\n`+worker+`Worker\]   "jobId"`, printed)
	assert.Regexp(t, worker+`Worker\] +"PASSWORD": "\*\*\*"\n`, printed)
	assert.Regexp(t, worker+`StepsRunner\] Processing step: DisplayName='test'\n(?s:.*)StepsRunner\] Step result: Failed\n`, printed)
	assert.Regexp(t, `INFO Terminal\] WRITE LINE: \S+ \S+ Running job: build\n\S+ \S+ Running job: build\n`, printed)
	assert.NotRegexp(t, "word|42out", printed)
}

func TestTraceHasAnErrorsMessageBeforeItsStack(t *testing.T) {
	t.Setenv("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT", "1")
	simulate(t, githubtest.Options{}, func(c client) {
		c.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return githubtest.Outdated })
		p := c.pool().start("r1")
		assert.Regexp(c, `ERR  Listener\] \S+Exception: Runner version \S+ is deprecated.*\n(\[RUNNER .* ERR  Listener\]    at .*\n){10,}$`, p.output())
	})
}

func TestCanceledJobStopsItsStepAndRunsThoseThatAlwaysRun(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	job, p := startSteps(t, githubtest.JobSpec{Env: map[string]string{"STARTED": started}, Steps: []githubtest.Step{
		{Name: "wait", Run: `echo so far; echo yes >"$STARTED"; exec sleep 600`},
		{Name: "next", Run: "true"},
		{Name: "tidy", Run: "true", Always: true},
	}})
	awaitFile(t, started)
	job.Cancel()
	assert.Zero(t, <-p.exit)
	assert.Equal(t, []string{"Set up job: succeeded", "wait: canceled", "next: skipped", "tidy: succeeded", "Complete job: succeeded"}, results(job))
	assert.Contains(t, job.Steps()[1].Log, "so far\n")
	assert.Contains(t, p.output(), "completed with result: Canceled")
}

func TestStoppedRunnerLosesItsJobAndLeavesNoProcess(t *testing.T) {
	// The pipe can be read to its end once every process that holds it has gone.
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	gone := make(chan error)
	go func() {
		_, err := os.ReadFile(pipe)
		gone <- err
	}()
	job, p := startSteps(t, githubtest.JobSpec{Env: map[string]string{"DIR": dir}, Steps: []githubtest.Step{
		{Run: `exec 3>"$DIR/pipe"; sleep 6000 >/dev/null 2>&1 &`},
		{Run: `trap '' INT TERM; exec 3>"$DIR/pipe"; echo yes >"$DIR/started"; sleep 6000`},
	}})
	awaitFile(t, filepath.Join(dir, "started"))
	p.stop()
	assert.Equal(t, 143, <-p.exit)
	assert.Equal(t, githubtest.Lost, job.State().Phase)
	require.NoError(t, <-gone)
}

func TestQueueRefusesAStepThatCannotRun(t *testing.T) {
	for _, step := range []githubtest.Step{
		{Name: "empty"},
		{Run: "true", Uses: action("acme/greet@v1", "", "")},
		{Uses: action("acme/greet", "", "")},
		{Uses: &githubtest.Action{Name: "acme/greet@v1", Main: "main.js"}},
	} {
		spec := githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Steps: []githubtest.Step{step}}
		assert.Panics(t, func() { githubtest.New(githubtest.Options{}).Queue(spec) }, "%+v", step)
	}
}
