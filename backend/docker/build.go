package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/image"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerfile"
)

// buildTimeout ends a step that hangs, which the progress lines would hide from the caller.
const buildTimeout = 2 * time.Hour

// buildInputs holds the files that a build reads on this host.
type buildInputs struct {
	dockerfile.Build
	sum string // of the archive
}

// A buildJob is one image to build.
type buildJob struct {
	subject string // starts each progress line
	key     string // the digest of everything that affects the image
	inputs  buildInputs
	baseIDs []string
	args    map[string]string
	// progressOf is passed to the job's buildLog.
	progressOf func(line string) string
}

// baseImage pulls or builds the image that a worker image is made from, and adds the packages.
func (b *Backend) baseImage(ctx context.Context, name string, req backend.ResolveRequest) (base pinnedImage, err error) {
	if b.settings.build.Dockerfile == "" {
		base, err = b.pinImage(ctx, name, req)
	} else {
		base, err = b.build(ctx, req)
		if err != nil {
			err = b.engine.explain("build "+name, err)
		}
	}
	if err != nil || len(b.settings.packages) == 0 {
		return base, err
	}
	base, err = b.addPackages(ctx, name, base, req)
	if err != nil {
		return base, b.engine.explain("add packages to "+name, err)
	}
	return base, nil
}

// build finds the image that the Dockerfile, its files, its arguments and its bases make, or builds it.
func (b *Backend) build(ctx context.Context, req backend.ResolveRequest) (pinnedImage, error) {
	path := b.settings.build.Dockerfile
	in, err := b.readDockerfile(ctx)
	if err != nil {
		return pinnedImage{}, err
	}
	args, warnings := b.settings.argsFor(in.Build)
	var baseIDs []string
	var origins []runnerOrigin
	for _, name := range in.Bases {
		base, err := b.pinImage(ctx, name, req)
		if err != nil {
			return pinnedImage{}, err
		}
		baseIDs = append(baseIDs, base.id)
		origins = append(origins, base.origin)
		warnings = append(warnings, base.warnings...)
	}
	// The proxy does not change what is built, unless the Dockerfile stores it.
	keyArgs := in.Args
	if in.ProxyLine > 0 {
		keyArgs = args
	}
	key := digest(slices.Concat([]string{in.sum, b.settings.platformName()}, baseIDs, assignments(keyArgs))...)
	id, err := b.buildOnce(ctx, req, buildJob{subject: "building " + path, key: key, inputs: in, baseIDs: baseIDs, args: args})
	if err != nil {
		return pinnedImage{}, err
	}
	built, err := b.engine.api.ImageInspect(ctx, id)
	return pinnedImage{id: id, inputs: key, origin: originOf(path, &built).nearestBase(origins), warnings: warnings}, err
}

func (b *Backend) readDockerfile(ctx context.Context) (buildInputs, error) {
	s := b.settings
	key := digest(append([]string{s.build.Dockerfile, s.build.Context, s.platformName()}, assignments(s.buildArgs)...)...)
	return b.engine.dockerfileReads.do(ctx, key, func() (buildInputs, error) {
		info, err := b.engine.cachedInfo(ctx)
		if err != nil {
			return buildInputs{}, err
		}
		native := ocispec.Platform{OS: info.version.Os, Architecture: info.version.Arch}
		settings := dockerfile.Settings{Args: s.buildArgs, Target: *cmp.Or(s.platform, &native), Native: native}
		read, err := dockerfile.Read(s.build.Dockerfile, s.build.Context, settings)
		if err != nil {
			return buildInputs{}, err
		}
		return inputsOf(ctx, read)
	})
}

func inputsOf(ctx context.Context, files dockerfile.Build) (buildInputs, error) {
	sum, err := files.Pack(ctx, io.Discard)
	return buildInputs{files, sum}, err
}

// buildOnce returns the id of the image that has the job's key, which it builds if there is none.
func (b *Backend) buildOnce(ctx context.Context, req backend.ResolveRequest, job buildJob) (string, error) {
	e := b.engine
	log := &buildLog{progressOf: job.progressOf, secrets: proxySecrets(job.args)}
	// A caller that waits for another's build needs progress too.
	stop := log.reportProgress(ctx, job.subject, req.Progress)
	defer stop()
	return e.findOrMakeImage(ctx, req, job.key, job.subject, func(tag string) (string, error) {
		return b.runBuildForPlatform(ctx, req.Owner, job, tag, log)
	})
}

// findOrMakeImage returns the id of the built image that has a key. If there is none, it reports
// progress and calls makeImage, which must apply the tag. Callers with the same key share the work.
func (e *engine) findOrMakeImage(ctx context.Context, req backend.ResolveRequest, key, progress string, makeImage func(tag string) (string, error)) (string, error) {
	return e.builds.do(ctx, key, func() (string, error) {
		found, err := e.imagesTagged(ctx, builtRepo+":"+labelFormat+"-*-"+key)
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			return oldest(found).ID, nil
		}
		if req.Progress != nil {
			req.Progress(progress)
		}
		return makeImage(tagFor(builtRepo, req, key).String())
	})
}

// runBuild builds without the engine's cache, so that every intermediate image is PitCrew's own to remove. The
// bases are on the engine by now, so it needs no login.
func (b *Backend) runBuild(ctx context.Context, job buildJob, tag string, log *buildLog) (id string, err error) {
	e := b.engine
	graceCtx, cancelGrace := withGrace(ctx)
	defer cancelGrace()
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()

	archive, packer := io.Pipe()
	var packing sync.WaitGroup
	defer packing.Wait()
	defer archive.Close()
	packing.Go(func() {
		sum, err := job.inputs.Pack(ctx, packer)
		if err == nil && sum != job.inputs.sum {
			err = errors.New("a file changed while it was being sent")
		}
		packer.CloseWithError(err)
	})
	args := map[string]*string{}
	for name, value := range job.args {
		args[name] = &value
	}
	reply, err := e.api.ImageBuild(ctx, archive, build.ImageBuildOptions{
		Version: build.BuilderV1, Dockerfile: dockerfile.PackedName, Tags: []string{tag},
		Labels:   map[string]string{basesLabel: strings.Join(job.baseIDs, " ")},
		Platform: b.settings.platformName(), NetworkMode: b.settings.network, ExtraHosts: b.settings.host.ExtraHosts, BuildArgs: args,
		NoCache: true, Remove: true, ForceRemove: true,
	})
	if err != nil {
		return "", withoutBuildQuery(err)
	}
	defer reply.Body.Close()
	err = log.follow(reply.Body)
	if err == nil {
		built, err := e.api.ImageInspect(graceCtx, tag)
		if err != nil {
			return "", err
		}
		id = built.ID
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the build took longer than its limit of %v: %w", buildTimeout, err)
	}
	// Remove the images of other stages, or of a failed build. The engine refuses to remove the result's ancestors.
	for _, step := range slices.Backward(log.images) {
		if !strings.HasPrefix(id, "sha256:"+step) {
			_, _ = e.api.ImageRemove(graceCtx, step, image.RemoveOptions{})
		}
	}
	return id, err
}

// buildQuery matches the part of a build's URL that holds its arguments, and so the proxy's password.
var buildQuery = regexp.MustCompile(`/build\?[^\s"]*`)

// withoutBuildQuery cleans an error of the client, which may quote the URL of its request.
func withoutBuildQuery(err error) error {
	if !buildQuery.MatchString(err.Error()) {
		return err
	}
	return errors.New("send the build to the Docker engine: " + buildQuery.ReplaceAllString(err.Error(), "/build"))
}
