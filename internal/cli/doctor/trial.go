package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/stall"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// maxParallelTrials is small, as no budget counts these workers and jobs may be running.
	maxParallelTrials = 2
	// cleanupTimeout is how long the removal of a worker may take, also after Ctrl-C.
	cleanupTimeout = time.Minute
)

// A Trial says how to start a worker of a profile, only to look at it.
type Trial struct {
	// Images is the profile's own backend, which pulls or builds what a manager would.
	Images backend.Backend
	// Workers is the same, but with no Dockerfile, caches or pools of devices.
	Workers TrialBackend
	// Built reports that the image comes from a Dockerfile.
	Built bool
	// PooledDevices reports that the profile's real workers have devices that this one lacks.
	PooledDevices bool
	DockerInJobs  bool
}

// A TrialBackend runs a trial's worker.
type TrialBackend interface {
	backend.Backend
	backend.Surveyor
}

// trialFacts is how a trial went. Each step is taken only if those before it passed.
type trialFacts struct {
	// declined reports that the user asked for no worker.
	declined bool
	// blockedBy is the check whose finding rules a trial out, if any.
	blockedBy  Check
	resolveErr error
	// started reports that a worker was asked for.
	started bool
	// rulesErr is why the rules that confine the profile's workers are not in force.
	rulesErr   error
	prepareErr error
	// probeErr is why the report is incomplete, if it is.
	probeErr error
	report   probeReport
	// removeErr is why the worker could not be removed.
	removeErr error
}

// runTrials tries each profile that can be tried, and records the outcomes in locations.
func runTrials(ctx context.Context, s Setup, locations []locationFacts) {
	owner, ownerErr := statedir.Owner(s.StateDir, s.Instance)
	runner := trialRunner{owner: owner, progress: s.Progress}
	var trials errgroup.Group
	trials.SetLimit(maxParallelTrials)
	for _, location := range locations {
		disk := judgeDisk(location.free, cmp.Or(s.MinFreeDisk, plan.DefaultMinFreeDisk))
		for i := range location.profiles {
			p := &location.profiles[i]
			blocker := trialBlocker(*p, disk)
			switch {
			case p.Trial == nil:
			case s.NoWorker:
				p.trial.declined = true
			case blocker != "":
				p.trial.blockedBy = blocker
			case ownerErr != nil:
				p.trial.blockedBy = StateDir
			default:
				trials.Go(func() error {
					runner.run(ctx, p, s.scopeOf(p.Spec().Name))
					return nil
				})
			}
		}
	}
	_ = trials.Wait() // none fails
	for _, location := range locations {
		runner.removeNetworks(ctx, location)
	}
}

// scopeOf returns the URL of a scope that a profile serves, or "".
func (s Setup) scopeOf(profileName string) string {
	for _, site := range s.Sites {
		if slices.ContainsFunc(site.Specs, func(spec profile.Spec) bool { return spec.Name == profileName }) {
			return site.URL
		}
	}
	return ""
}

// A trialRunner runs the trials of one installation.
type trialRunner struct {
	// owner is the manager's. Images carry it, so that the manager uses them and later removes them.
	owner    string
	progress func(profileName, line string)
}

// workerOwner differs from the manager's, so that no manager counts or adopts a trial's worker.
func (r trialRunner) workerOwner() string { return "doctor-" + r.owner }

// run tries a profile, and records the outcome in it.
func (r trialRunner) run(ctx context.Context, p *profileFacts, scope string) {
	spec := p.Spec().WithDefaults()
	pool := backend.ResolveRequest{Owner: r.owner, Scope: scope, Spec: spec, Progress: func(line string) { r.progress(spec.Name, line) }}
	resolved, err := stall.Resolve(ctx, p.Trial.Images, pool)
	if err != nil {
		p.trial.resolveErr = err
		return
	}
	p.Image = resurvey(ctx, *p, resolved.Image)

	removeAbandoned(ctx, p.Trial.Workers, r.workerOwner())
	r.progress(spec.Name, "starting a worker")
	p.trial = r.tryWorker(ctx, *p.Trial, pool, resolved.Image)
	p.trial.started = true
	if checker, ok := backend.As[backend.ConfinementChecker](p.Trial.Images); ok {
		ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
		defer cancel()
		p.trial.rulesErr = checker.CheckConfinement(ctx, pool)
	}
}

// removeNetworks removes what was made to confine the trials' workers on one engine.
func (r trialRunner) removeNetworks(ctx context.Context, location locationFacts) {
	i := slices.IndexFunc(location.profiles, func(p profileFacts) bool { return p.Confined && p.trial.started })
	if i < 0 {
		return
	}
	p := location.profiles[i]
	pruner, ok := backend.As[backend.Pruner](p.Trial.Workers)
	if !ok {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := pruner.Prune(ctx, backend.PruneRequest{Owner: r.workerOwner()}); err != nil {
		r.progress(p.Spec().Name, "the network of doctor's worker stays until doctor runs again: "+err.Error())
	}
}

// resurvey looks at the runner in an image that the first survey did not find on the engine.
func resurvey(ctx context.Context, p profileFacts, imageID string) backend.ImageSurvey {
	if !p.Trial.Built && p.Image.Unproven == nil && p.Image.Unseen == nil {
		return p.Image
	}
	spec := p.Spec().WithDefaults()
	if p.Trial.Built {
		spec.Image = imageID
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	survey := p.Trial.Workers.Survey(ctx, spec)
	if survey.Down != nil {
		return backend.ImageSurvey{Unproven: survey.Down}
	}
	if p.Trial.Built {
		survey.Image.Name = p.Image.Name
		survey.Image.Where = "builds"
		survey.Image.Created = time.Time{} // the date of a build says nothing of the runner in its base
	}
	return survey.Image
}

// removeAbandoned removes the workers of a doctor that was killed. It leaves
// recent ones, as another doctor may be using them.
func removeAbandoned(ctx context.Context, b backend.Backend, owner string) {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	workers, _ := b.List(ctx, owner) // the next run tries again
	for _, w := range workers {
		if time.Since(w.Created) > time.Hour {
			_ = b.Destroy(ctx, w.Name) // likewise
		}
	}
}

// tryWorker prepares a worker as a manager would, runs the probe in place of its prerun hook, and destroys it.
func (r trialRunner) tryWorker(ctx context.Context, t Trial, pool backend.ResolveRequest, imageID string) (f trialFacts) {
	spec := pool.Spec
	mark := rand.Text()
	spec.Prerun = probeHook(mark, t.DockerInJobs)
	req := backend.Request{Name: "pitcrew-doctor-" + strings.ToLower(rand.Text()[:8]), Owner: r.workerOwner(), Scope: pool.Scope, Spec: spec, Image: imageID}
	defer func() {
		f.removeErr = destroy(ctx, t.Workers, req.Name)
		if f.removeErr != nil {
			r.progress(spec.Name, f.removeErr.Error()) // after Ctrl-C no finding is printed
		}
	}()

	f.prepareErr = prepare(ctx, t.Workers, req)
	if f.prepareErr == nil {
		f.report, f.probeErr = runProbe(ctx, t.Workers, req, mark)
	}
	return f
}

func prepare(ctx context.Context, b backend.Backend, req backend.Request) error {
	limit := req.Spec.StartTimeout + req.Spec.Preinstall.Timeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := b.Prepare(ctx, req)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the worker was not ready after %v: check the engine's load, or raise start_timeout", limit)
	}
	return err
}

// runProbe runs a prepared worker's probe, and reads its report. The error says
// how the worker ended, which matters only if the report is incomplete.
func runProbe(ctx context.Context, b backend.Backend, req backend.Request, mark string) (probeReport, error) {
	launching, cancel := context.WithTimeout(ctx, probeTimeout+stepTimeout)
	defer cancel()
	ending := b.Launch(launching, req, profile.NewSecret("unused"))
	if ending == nil { // only if the worker's output imitated the backend's own
		ending = errors.New("the worker ended before doctor could look inside it")
	}

	var report probeReport
	reading, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	for line, err := range b.Output(reading, backend.OutputRequest{Name: req.Name}) {
		if reading.Err() != nil { // the worker still runs, so the launch failed before the probe
			break
		}
		if err != nil {
			return report, err
		}
		report.add(mark, line.Text)
	}
	return report, ending
}

func destroy(ctx context.Context, b backend.Backend, name string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	err := b.Destroy(ctx, name)
	if err != nil {
		return fmt.Errorf("the worker %s is left on the engine (%w)", name, err)
	}
	return nil
}
