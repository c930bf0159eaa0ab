package docker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/backend"
)

const (
	maxDockerfileBytes = 1 << 20
	// buildTimeout ends a step that hangs, which the progress lines would hide from the caller.
	buildTimeout = 2 * time.Hour
)

// buildInputs is what a build reads on this host.
type buildInputs struct {
	text    []byte
	bases   []string
	context *buildContext
	sum     string // of the archive
}

// build finds the image that the Dockerfile, its files and its bases make, or builds it.
func (b *Backend) build(ctx context.Context, req backend.ResolveRequest) (pinned, error) {
	e, from := b.engine, b.shape.build
	in, err := e.reads.do(ctx, digest(from.Dockerfile, from.Context), func() (buildInputs, error) { return readInputs(ctx, from) })
	if err != nil {
		return pinned{}, err
	}
	var baseIDs, warnings []string
	var origins []origin
	for _, name := range in.bases {
		base, err := b.pin(ctx, name, req)
		if err != nil {
			return pinned{}, err
		}
		baseIDs, warnings = append(baseIDs, base.id), append(warnings, base.warnings...)
		origins = append(origins, base.origin)
	}
	key := digest(append([]string{in.sum, b.shape.platformName()}, baseIDs...)...)

	// A caller that waits for another's build needs progress too.
	log := &buildLog{}
	defer log.narrate(ctx, "building "+from.Dockerfile, req.Progress)()
	id, err := e.builds.do(ctx, key, func() (string, error) {
		found, err := e.tagged(ctx, builtRepo+":"+labelFormat+"-*-"+key)
		if err != nil {
			return "", err
		} else if len(found) > 0 {
			return oldest(found).ID, nil
		}
		if req.Progress != nil {
			req.Progress("building " + from.Dockerfile)
		}
		return b.runBuild(ctx, in, tagFor(builtRepo, req, key).String(), baseIDs, log)
	})
	if err != nil {
		return pinned{}, err
	}
	built, err := e.api.ImageInspect(ctx, id)
	return pinned{id: id, inputs: key, origin: originOf(from.Dockerfile, &built).beneath(origins), warnings: warnings}, err
}

func readInputs(ctx context.Context, from Build) (in buildInputs, err error) {
	if info, err := os.Stat(from.Dockerfile); err != nil {
		return in, fmt.Errorf("%w: set build to a Dockerfile's path", errors.Unwrap(err))
	} else if !info.Mode().IsRegular() || info.Size() > maxDockerfileBytes {
		return in, errors.New("it is not a file of at most 1MiB: set build to a Dockerfile's path")
	}
	if in.text, err = os.ReadFile(from.Dockerfile); err != nil {
		return in, err
	}
	scanned, err := scanDockerfile(string(in.text))
	if err != nil {
		return in, err
	}
	in.bases = scanned.bases
	if in.context, err = gatherContext(os.DirFS(from.Context), scanned.sources); err != nil {
		return in, fmt.Errorf("read the context %s: %w", from.Context, err)
	}
	in.sum, err = in.pack(ctx, io.Discard)
	return in, err
}

func (in buildInputs) pack(ctx context.Context, to io.Writer) (sum string, err error) {
	hash := sha256.New()
	err = in.context.pack(ctx, io.MultiWriter(to, hash), in.text)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// runBuild uses no cache, so that every image on the way is PitCrew's own to
// remove. The bases are on the engine by now, so it needs no login.
func (b *Backend) runBuild(ctx context.Context, in buildInputs, tag string, baseIDs []string, log *buildLog) (id string, err error) {
	e := b.engine
	late, cancelLate := linger(ctx)
	defer cancelLate()
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()

	archive, packer := io.Pipe()
	var packing sync.WaitGroup
	defer packing.Wait()
	defer archive.Close()
	packing.Go(func() {
		sum, err := in.pack(ctx, packer)
		if err == nil && sum != in.sum {
			err = errors.New("a file changed while it was being sent")
		}
		packer.CloseWithError(err)
	})
	reply, err := e.api.ImageBuild(ctx, archive, build.ImageBuildOptions{
		Version: build.BuilderV1, Dockerfile: packedDockerfile, Tags: []string{tag},
		Labels:   map[string]string{basesLabel: strings.Join(baseIDs, " ")},
		Platform: b.shape.platformName(), NetworkMode: b.shape.network,
		NoCache: true, Remove: true, ForceRemove: true,
	})
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if err = log.follow(reply.Body); err == nil {
		var built image.InspectResponse
		if built, err = e.api.ImageInspect(late, tag); err != nil {
			return "", err
		}
		id = built.ID
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("out of time (a build may take %v): %w", buildTimeout, err)
	}
	// Other stages and the steps of a failed build go. The engine refuses for the result's ancestors.
	for _, step := range slices.Backward(log.images) {
		if !strings.HasPrefix(id, "sha256:"+step) {
			_, _ = e.api.ImageRemove(late, step, image.RemoveOptions{})
		}
	}
	return id, err
}
