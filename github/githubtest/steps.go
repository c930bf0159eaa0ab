package githubtest

import (
	"io/fs"
	"slices"
	"strings"
	"time"
)

// A Step is a shell script or a JavaScript action. Nothing in it is an expression.
type Step struct {
	// Name is the display name. Empty means "Run" and the action or the script's first line.
	Name string
	// Run is a script for "bash -e", or for "sh -e" in a container or where there is no bash.
	Run string
	// Uses is the action to run in place of a script.
	Uses *Action
	// With holds the action's inputs. Include the defaults of its action.yml, which is not read.
	With map[string]string
	// Env is added to the job's.
	Env map[string]string
	// Always runs it after a failure or a cancellation too, as "if: always()" does.
	Always bool
}

func (s Step) mustBeValid() {
	if (s.Run == "") == (s.Uses == nil) {
		panic("githubtest: a Step needs either Run or Uses")
	}
	if s.Uses == nil {
		return
	}
	repository, ref, _ := strings.Cut(s.Uses.Name, "@")
	if strings.Count(repository, "/") != 1 || ref == "" || s.Uses.Files == nil || s.Uses.Main == "" {
		panic("githubtest: an Action needs a Name, as OWNER/NAME@REF, its Files and its Main")
	}
}

// An Action is a JavaScript action, as its action.yml describes it.
type Action struct {
	// Name is OWNER/NAME@REF.
	Name string
	// Files is its repository, which the runner downloads from the server. It must
	// hold no symbolic link. Its commit is the one that [Server.PublishAction] returns.
	Files fs.FS
	// Using is the folder of externals whose node runs it. Empty means "node24".
	Using string
	// Main is the path of its script in Files.
	Main string
	// Post is the path of a script that runs after the job's steps. Empty means none.
	Post string
	// PostOnSuccess skips Post if the job has failed, as "post-if: success()" does.
	PostOnSuccess bool
}

// A Container is a service or a job's own container. The runner pulls its
// image and starts it with the docker command.
type Container struct {
	Image string
	Env   map[string]string
	// Ports and Volumes are as for docker's -p and -v.
	Ports   []string
	Volumes []string
	// Options are more arguments of "docker create", such as "--health-cmd" and "pg_isready".
	Options []string
}

// Endpoints says where a job's steps find GitHub's other services. The server has
// the cache and artifact services, for a ResultsURL that points at it. It has no git
// service, and no cache service of the kind that CacheURL names.
type Endpoints struct {
	// ServerURL is GITHUB_SERVER_URL. Empty means where the runner found the server.
	ServerURL string
	// APIURL is GITHUB_API_URL. Empty means /api/v3 under ServerURL.
	APIURL string
	// ResultsURL is ACTIONS_RESULTS_URL, and turns on ACTIONS_CACHE_SERVICE_V2.
	// Only actions see it and the next two. Empty means unset.
	ResultsURL string
	// CacheURL is ACTIONS_CACHE_URL. Empty means unset.
	CacheURL string
	// RuntimeToken is ACTIONS_RUNTIME_TOKEN, and is masked. Empty means a
	// new one, which with a ResultsURL the server accepts until the job ends.
	RuntimeToken string
}

// A StepResult is how a step went.
type StepResult struct {
	Name string
	// Result is Succeeded, Failed, Canceled or Skipped.
	Result   Phase
	Duration time.Duration
	// Log is its standard output and standard error, with secrets masked.
	Log string
	// Outputs is what it wrote to GITHUB_OUTPUT.
	Outputs map[string]string
}

// Steps returns the steps that have ended, in order. As on GitHub, they include
// the runner's own: "Set up job", "Set up runner" for a hook, "Initialize
// containers", "Post NAME", "Stop containers", "Complete runner" and "Complete
// job". After [Job.Cancel] or [Job.Finish], more may come until the runner exits.
func (j *Job) Steps() []StepResult {
	j.server.mu.Lock()
	defer j.server.mu.Unlock()
	return slices.Clone(j.steps)
}
