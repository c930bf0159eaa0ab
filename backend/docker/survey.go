package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"time"

	"github.com/distribution/reference"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/backend/runnerage"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/profile"
)

// surveyOwner is the owner of a survey's containers, so that no manager takes them for its own.
const surveyOwner = "doctor"

// Survey implements [backend.Surveyor]. It fetches nothing, and removes the container that it looks into.
func (b *Backend) Survey(ctx context.Context, spec profile.Spec) backend.Survey {
	e := b.engine
	info, err := e.fetchInfo(ctx)
	if err == nil {
		err = info.checkLimits(profile.Resources{})
	}
	if err != nil {
		return backend.Survey{Down: err}
	}
	sent := time.Now()
	system, err := e.api.Info(ctx)
	if err != nil {
		return backend.Survey{Down: e.explain("query the Docker engine", err)}
	}
	report := backend.Survey{Product: "Docker " + system.ServerVersion, Warnings: info.ignoredLimits(spec.Resources, b.settings)}
	if engineTime, err := time.Parse(time.RFC3339Nano, system.SystemTime); err == nil {
		report.Ahead = new(timing.Ahead(engineTime, sent, time.Now()))
	}
	report.Unfit = info.checkLimits(spec.Resources)
	if report.Unfit == nil {
		report.Unfit = b.checkOptions(ctx, info, spec.Resources)
	}
	p, err := b.settings.policyFor(spec, "")
	report.Confined = p != nil
	report.Unconfinable = err
	if err == nil {
		report.Reach = b.settings.describeReach(p)
	}
	var id string
	report.Image, id = b.surveyImage(ctx, spec)
	report.FreeDisk = func(ctx context.Context) (int64, error) {
		if root := findLocalRoot(ctx, e.host, info); root != nil {
			return root.free()
		}
		return e.measureInside(ctx, helperImage{surveyOwner, id})
	}
	return report
}

// surveyImage also returns the image's id, if the engine has it.
func (b *Backend) surveyImage(ctx context.Context, spec profile.Spec) (found backend.ImageSurvey, id string) {
	found.Name = cmp.Or(spec.Image, b.settings.build.Dockerfile, DefaultImage)
	if file := b.settings.build.Dockerfile; file != "" {
		if _, err := os.Stat(file); err != nil {
			found.Missing = fmt.Errorf("%w: correct build.dockerfile", err)
		} else {
			found.Unproven = fmt.Errorf("only a build can check %s: run `pitcrew doctor` without --no-worker, or start the manager", file)
		}
		return found, ""
	}
	local, err := b.localImage(ctx, found.Name)
	switch {
	case err != nil:
		found.Unproven = err
		return found, ""
	case local == nil:
		found.Where = "is in its registry"
		found.Missing = b.engine.findInRegistry(ctx, found.Name)
		found.Unseen = fmt.Errorf("the engine has not pulled %s yet: run `docker pull %[1]s`, or start the manager", found.Name)
		return found, ""
	}
	found.Where = "is on the engine"
	if created := originOf(found.Name, local).created; created.Year() >= runnerage.FirstYear {
		found.Created = created
	}
	found.Unseen = b.lookInside(ctx, local.ID, spec, &found)
	return found, local.ID
}

// findInRegistry returns why the engine could not pull an image, or nil.
func (e *engine) findInRegistry(ctx context.Context, name string) error {
	ref, err := dockerhost.ParseImage(name, DefaultImage)
	if err != nil {
		return err
	}
	named, pullable := ref.(reference.Named)
	if !pullable {
		return unpullable(name)
	}
	domain := reference.Domain(named)
	login, _ := dockerhost.Login(domain) // a pull goes on without it too
	if _, err := e.api.DistributionInspect(ctx, reference.TagNameOnly(named).String(), login); err != nil {
		return fmt.Errorf("%s is not on the engine, and cannot be pulled (%w): %s", name, err, dockerhost.RefusalOf(err).Remedy(domain))
	}
	return nil
}

// listenerVersion finds the runner's version in the list of its program's dependencies.
var listenerVersion = regexp.MustCompile(`"Runner\.Listener/(\d+\.\d+\.\d+)"`)

// lookInside fills in what an image's files say of its runner, through a container that never starts.
func (b *Backend) lookInside(ctx context.Context, imageID string, spec profile.Spec, found *backend.ImageSurvey) error {
	var readErr error
	err := b.withScratch(ctx, surveyOwner, idleConfig(imageID), func(id string) error {
		readErr = b.surveyRunner(ctx, id, spec, found)
		return nil
	})
	if err != nil {
		return errors.Join(readErr, b.engine.explain("look inside "+found.Name, err))
	}
	return readErr
}

// surveyRunner looks for the shell and the runner in a container of the image.
func (b *Backend) surveyRunner(ctx context.Context, id string, spec profile.Spec, found *backend.ImageSurvey) error {
	e := b.engine
	hasShell, err := e.hasFile(ctx, id, "/bin/sh")
	if err != nil {
		return err
	}
	if !hasShell {
		found.Unusable = fmt.Errorf("the image %s has no /bin/sh: use an image with a POSIX shell", found.Name)
		return nil
	}
	for _, dir := range b.settings.runnerDirs {
		hasRunner, err := e.hasFile(ctx, id, path.Join(dir, "run.sh"))
		if err != nil {
			return err
		}
		if !hasRunner {
			continue
		}
		text, _, err := e.readFile(ctx, id, path.Join(dir, "bin/Runner.Listener.deps.json"))
		if version := listenerVersion.FindStringSubmatch(text); version != nil {
			found.Runner = version[1]
		}
		return err
	}
	if spec.Preinstall.Script != "" {
		return fmt.Errorf("the image %s has no runner: check that preinstall installs one", found.Name)
	}
	found.Unusable = b.settings.noRunner(found.Name)
	return nil
}
