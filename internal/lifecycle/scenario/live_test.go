//go:build live

package scenario

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	rest "github.com/google/go-github/v66/github"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/github/hosts"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	liveWorkflow = "pitcrew-live.yml"
	// Together these stay within the ten minutes at which go test ends a test with no clean-up.
	liveJobTimeout      = 6 * time.Minute
	liveCancelTimeout   = time.Minute
	liveFindingsTimeout = 30 * time.Second
	liveTeardownTimeout = 90 * time.Second
)

// TestLive runs one job on real GitHub, in the official image on the local engine.
func TestLive(t *testing.T) {
	repository, token := os.Getenv("PITCREW_LIVE_REPO"), os.Getenv("PITCREW_LIVE_TOKEN")
	if repository == "" || token == "" {
		t.Fatalf("set PITCREW_LIVE_REPO to the URL of a private repository that has testdata/%s in .github/workflows, "+
			"and PITCREW_LIVE_TOKEN to a token that may manage its runners and run its workflows", liveWorkflow)
	}
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C skips the clean-up
	trial := newLiveTrial(t, repository, token, docker.Options{}, docker.DefaultImage)
	err := trial.run(ctx)
	t.Log(strings.Join(trial.found, "\n"))
	require.NoError(t, err)
}

// A liveTrial is one pool with a label of its own, and one run of the workflow on it.
type liveTrial struct {
	label       string
	config      pitcrew.Config
	api         *rest.Client
	owner, repo string
	sets        *scaleset.Client
	queue       *queueWatch
	// found has the findings, once a job has succeeded.
	found []string

	mu  sync.Mutex
	use lifecycle.MirrorUse
}

func newLiveTrial(t *testing.T, repository, token string, options docker.Options, image string) *liveTrial {
	t.Helper()
	client := &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}
	t.Cleanup(client.CloseIdleConnections)
	l := &liveTrial{label: "pitcrew-live-" + strings.ToLower(rand.Text()[:10]), queue: &queueWatch{RoundTripper: client.Transport}}
	scope, err := github.NewScope(github.Options{URL: repository, Token: profile.NewSecret(token), HTTPClient: &http.Client{Transport: l.queue}})
	require.NoError(t, err)
	at, err := url.Parse(scope.URL())
	require.NoError(t, err)
	owner, repo, ok := strings.Cut(strings.TrimPrefix(at.Path, "/"), "/")
	require.True(t, ok && owner != "enterprises", "%s is not a repository", at)
	l.owner = owner
	l.repo = repo

	// A client's own Timeout would leave a goroutine behind, as the library does not close the body of a refusal.
	impatient := http.DefaultTransport.(*http.Transport).Clone()
	impatient.ResponseHeaderTimeout = 30 * time.Second
	t.Cleanup(impatient.CloseIdleConnections)
	l.api = rest.NewClient(&http.Client{Transport: impatient}).WithAuthToken(strings.TrimSpace(token))
	l.api.BaseURL = hosts.REST(at.Scheme, at.Host)
	l.sets = scaleset.New(scaleset.Config{
		WebURL: scope.URL(), API: l.api.BaseURL, Path: "repos" + at.Path,
		Credential: scaleset.Credential{Token: profile.NewSecret(strings.TrimSpace(token))}, HTTP: func() *http.Client { return client },
	})

	stateDir := t.TempDir()
	logger := slog.New(slog.NewTextHandler(t.Output(), nil))
	served, err := mirror.Open(mirror.Options{Dir: mirror.Dir(stateDir), MaxSize: 1 << 30, Logger: logger, OnUse: l.addMirrorUse})
	require.NoError(t, err)
	t.Cleanup(served.Close)
	options.MirrorDir = mirror.WorkersDir(mirror.Dir(stateDir))
	engine, err := docker.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { engine.Close() })

	pool := pitcrew.Pool{Profile: profile.Fixed(profile.Spec{Name: l.label, Image: image}, profile.Capacity{Max: 1}), Backend: served.Wrap(engine), Scope: scope}
	l.config = pitcrew.Config{
		Pools: []pitcrew.Pool{pool}, StateDir: stateDir, Shutdown: pitcrew.Terminate, Logger: logger,
		Observers: []lifecycle.Observer{served}, Recorder: served.Recorder(nil),
	}
	return l
}

func (l *liveTrial) addMirrorUse(use mirror.Use) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.use = l.use.Plus(use.MirrorUse)
}

func (l *liveTrial) mirrorUse() lifecycle.MirrorUse {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.use
}

// run serves the job and then, however that went, removes all that it made.
func (l *liveTrial) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, liveJobTimeout)
	defer cancel()
	// This finds most faults of the set-up before there is anything to remove.
	repository, _, err := l.api.Repositories.Get(ctx, l.owner, l.repo)
	if err != nil {
		return fmt.Errorf("read the repository: %w", err)
	}
	manager, err := pitcrew.New(l.config)
	if err != nil {
		return err
	}

	// The manager outlasts ctx, so that the run can be cancelled while its runner is still there to hear.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- manager.Run(serving) }()
	status, err := manager.Status(serving)
	if err == nil {
		err = l.serveJob(ctx, manager, repository.GetDefaultBranch())
	}
	stop()
	err = errors.Join(err, <-stopped)
	if err == nil {
		l.found = l.findings(ctx)
		err = checkMirrorUse(l.mirrorUse())
	}
	return errors.Join(err, l.tearDown(context.WithoutCancel(ctx), status.Owner))
}

// checkMirrorUse is needed because a job succeeds without the mirror too.
func checkMirrorUse(use lifecycle.MirrorUse) error {
	if use.UploadBytes == 0 || use.Hits+use.Misses == 0 {
		return fmt.Errorf("the job's cache did not go through the mirror both ways (%+v): look for a warning above, and check that %s is current", use, liveWorkflow)
	}
	return nil
}

func (l *liveTrial) serveJob(ctx context.Context, manager *pitcrew.Manager, branch string) error {
	watch := func(what string, done func(lifecycle.PoolStatus) (bool, error)) error {
		return await(ctx, what, func() (bool, error) {
			status, err := manager.Status(ctx)
			if err != nil {
				return false, err
			}
			if pool := status.Pools[0]; pool.Condition == lifecycle.Failing {
				return false, fmt.Errorf("the pool is failing: %s", pool.Detail)
			}
			return done(status.Pools[0])
		})
	}
	if err := watch("the pool to ask for jobs", func(pool lifecycle.PoolStatus) (bool, error) {
		return pool.Condition == lifecycle.Ready && pool.Advertised > 0 && pool.Image != "", nil
	}); err != nil {
		return err
	}

	// Not cut short, as that could leave a run that nothing cancels.
	event := rest.CreateWorkflowDispatchEventRequest{Ref: branch, Inputs: map[string]any{"label": l.label}}
	if _, err := l.api.Actions.CreateWorkflowDispatchEventByFileName(context.WithoutCancel(ctx), l.owner, l.repo, liveWorkflow, event); err != nil {
		return fmt.Errorf("dispatch .github/workflows/%s, which must be on %s: %w", liveWorkflow, branch, err)
	}
	var run *rest.WorkflowRun
	if err := watch("the run to end", func(lifecycle.PoolStatus) (_ bool, err error) {
		run, err = l.findRun(ctx)
		return run.GetStatus() == "completed", err
	}); err != nil {
		return errors.Join(err, l.cancelRun(context.WithoutCancel(ctx)))
	}
	if run.GetConclusion() != "success" {
		return fmt.Errorf("the run ended in %s: %s", run.GetConclusion(), run.GetHTMLURL())
	}
	return watch("the job's worker to be destroyed", func(pool lifecycle.PoolStatus) (bool, error) {
		return pool.Exits[lifecycle.CauseFinished] == 1, nil
	})
}

// findRun returns nil while GitHub does not list the run.
func (l *liveTrial) findRun(ctx context.Context) (*rest.WorkflowRun, error) {
	runs, _, err := l.api.Actions.ListWorkflowRunsByFileName(ctx, l.owner, l.repo, liveWorkflow, nil)
	if err != nil {
		return nil, err
	}
	for _, run := range runs.WorkflowRuns {
		if run.GetDisplayTitle() == l.label {
			return run, nil
		}
	}
	return nil, nil
}

// cancelRun ends a run that would otherwise stay queued for a label that nobody serves.
func (l *liveTrial) cancelRun(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, liveCancelTimeout)
	defer cancel()
	var refusal error
	err := await(ctx, "the run "+l.label+" to be cancelled", func() (bool, error) {
		run, err := l.findRun(ctx)
		if run != nil && run.GetStatus() != "completed" {
			_, err = l.api.Actions.CancelWorkflowRunByID(ctx, l.owner, l.repo, run.GetID())
		}
		if _, accepted := errors.AsType[*rest.AcceptedError](err); !accepted {
			refusal = cmp.Or(refusal, err) // and try again, as a run that has just ended is refused too
		}
		return run.GetStatus() == "completed", nil
	})
	if err != nil {
		return errors.Join(err, refusal)
	}
	return nil
}

// tearDown removes the pool, and checks that neither a container nor a runner is left.
func (l *liveTrial) tearDown(ctx context.Context, owner string) error {
	ctx, cancel := context.WithTimeout(ctx, liveTeardownTimeout)
	defer cancel()
	manager, err := pitcrew.New(l.config)
	if err != nil {
		return err
	}
	if err := manager.Teardown(ctx); err != nil {
		return fmt.Errorf("tear down, which may have left the scale set %s and its containers: %w", l.label, err)
	}
	pool := l.config.Pools[0]
	workers, engineErr := pool.Backend.List(ctx, owner)
	runners, githubErr := pool.Scope.Listener(github.ScaleSet{Name: l.label}).Runners(ctx)
	faults := []error{engineErr, githubErr}
	for _, worker := range workers {
		faults = append(faults, fmt.Errorf("the container %s is left", worker.Name))
	}
	for _, runner := range runners {
		if strings.HasPrefix(runner.Name, l.label) {
			faults = append(faults, fmt.Errorf("the runner %s is left", runner.Name))
		}
	}
	return errors.Join(faults...)
}

func await(ctx context.Context, what string, check func() (done bool, err error)) error {
	for {
		done, err := check()
		if err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		if done {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", what, context.Cause(ctx))
		case <-time.After(time.Second):
		}
	}
}
