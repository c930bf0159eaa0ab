package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/containerd/platforms"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"
	"github.com/docker/go-units"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/dockerhost"
)

const progressInterval = 5 * time.Second

// pinned is the content that an image's name stood for.
type pinned struct {
	id       string
	inputs   string // for a built image, the digest of all that it was built from
	origin   origin
	warnings []string
}

func (b *Backend) pin(ctx context.Context, name string, req backend.ResolveRequest) (pinned, error) {
	ref, err := dockerhost.ParseImage(name, DefaultImage)
	if err != nil {
		return pinned{}, err
	}
	report := func(line string) {
		if req.Progress != nil && ctx.Err() == nil {
			req.Progress(line)
		}
	}
	key := digest(ref.String(), b.shape.platformName(), strconv.FormatBool(req.Refresh))
	heartbeat := func() { report("waiting for another profile's pull of " + name) }
	return b.engine.pulls.doLong(ctx, key, heartbeat, func(advance func()) (pinned, error) {
		local, err := b.localImage(ctx, name)
		if err != nil {
			return pinned{}, err
		}
		named, pullable := ref.(reference.Named)
		switch {
		case local != nil && (!pullable || !req.Refresh || !mayHaveMoved(named, local.RepoDigests)):
			return pinned{id: local.ID, origin: originOf(name, local)}, nil
		case !pullable:
			return pinned{}, unpullable(name)
		}
		return b.fetch(ctx, req, named, local, func(line string) { advance(); report(line) })
	})
}

func unpullable(name string) error {
	return fmt.Errorf("the Docker engine has no image %s, and an id cannot be pulled: build or load it, or name a tag", name)
}

// mayHaveMoved reports whether a registry could have newer content for a local image.
// One that was built, loaded or tagged here has no digest from that repository,
// and whatever a registry keeps under the same name is somebody else's.
func mayHaveMoved(ref reference.Named, repoDigests []string) bool {
	if _, fixed := ref.(reference.Digested); fixed {
		return false
	}
	return slices.ContainsFunc(repoDigests, func(repoDigest string) bool {
		origin, err := reference.ParseNormalizedNamed(repoDigest)
		return err == nil && origin.Name() == ref.Name()
	})
}

// fetch pulls an image, and falls back on the local copy, which may be nil.
func (b *Backend) fetch(ctx context.Context, req backend.ResolveRequest, ref reference.Named, local *image.InspectResponse, report func(string)) (pinned, error) {
	name := reference.FamiliarString(ref)
	var warnings []string
	login, loginErr := dockerhost.Login(reference.Domain(ref))
	if loginErr != nil {
		// A public image needs no login, and a service often cannot reach the user's keychain.
		loginErr = fmt.Errorf("read the Docker login for %s: %w", reference.Domain(ref), loginErr)
		warnings = []string{loginErr.Error() + "; pulled without it"}
	}
	before, err := b.engine.images(ctx, image.ListOptions{All: true})
	if err != nil {
		return pinned{}, err
	}
	if err := b.pull(ctx, name, login, report); err != nil {
		if ctx.Err() != nil || client.IsErrConnectionFailed(err) {
			return pinned{}, b.engine.explain("pull "+name, err)
		}
		err = errors.Join(fmt.Errorf("pull %s: %w: %s", name, err, pullRemedy(err, reference.Domain(ref))), loginErr)
		if local == nil {
			return pinned{}, err
		}
		return pinned{id: local.ID, origin: originOf(name, local), warnings: []string{"using the local copy of the image: " + err.Error()}}, nil
	}
	// An image that is left without its tag would never be removed.
	ctx, cancel := linger(ctx)
	defer cancel()
	pulled, err := b.localImage(ctx, name)
	if err != nil {
		return pinned{}, err
	} else if pulled == nil {
		return pinned{}, fmt.Errorf("pulled %s, but the engine has no copy of it for the platform %q: check docker.platform", name, b.shape.platformName())
	}
	if !slices.ContainsFunc(before, func(i image.Summary) bool { return i.ID == pulled.ID }) {
		tag := tagFor(pulledRepo, req, shortDigest(pulled.ID)).String()
		if local == nil || ownsName(local.RepoTags, name) {
			tag += nameSuffix(name)
		}
		if err := b.engine.api.ImageTag(ctx, pulled.ID, tag); err != nil {
			return pinned{}, b.engine.explain("tag "+name, err)
		}
	}
	return pinned{id: pulled.ID, origin: originOf(name, pulled), warnings: warnings}, nil
}

// localImage returns nil if the engine has no such image for the backend's platform.
func (b *Backend) localImage(ctx context.Context, name string) (*image.InspectResponse, error) {
	api, want := b.engine.api, b.shape.platform
	var opts []client.ImageInspectOption
	// From this version on, one name may hold several platforms, and the caller can choose.
	if want != nil && versions.GreaterThanOrEqualTo(api.ClientVersion(), "1.49") {
		opts = append(opts, client.ImageInspectWithPlatform(want))
	}
	found, err := api.ImageInspect(ctx, name, opts...)
	switch {
	case cerrdefs.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, b.engine.explain("inspect the image "+name, err)
	case want != nil && !platforms.NewMatcher(*want).Match(ocispec.Platform{OS: found.Os, Architecture: found.Architecture, Variant: found.Variant}):
		return nil, nil
	}
	return &found, nil
}

func (b *Backend) pull(ctx context.Context, name, login string, report func(string)) error {
	report("pulling " + name)
	events, err := b.engine.api.ImagePull(ctx, name, image.PullOptions{RegistryAuth: login, Platform: b.shape.platformName()})
	if err != nil {
		return err
	}
	defer events.Close()
	return followPull(events, func(progress string) { report("pulling " + name + ": " + progress) })
}

// followPull reads a pull's events to their end, and sums them up now and then.
func followPull(events io.Reader, report func(progress string)) error {
	type transfer struct{ Current, Total int64 }
	layers := map[string]transfer{}
	reported := time.Now()
	for decoder := json.NewDecoder(events); ; {
		var event struct {
			ID, Status     string
			ProgressDetail transfer
			ErrorDetail    *struct{ Message string }
		}
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case event.ErrorDetail != nil:
			return errors.New(event.ErrorDetail.Message)
		case event.Status == "Downloading":
			layers[event.ID] = event.ProgressDetail
		case event.Status == "Download complete":
			layers[event.ID] = transfer{layers[event.ID].Total, layers[event.ID].Total}
		}
		if time.Since(reported) < progressInterval {
			continue
		}
		var sum transfer
		for _, layer := range layers {
			sum.Current += layer.Current
			sum.Total += max(layer.Total, layer.Current)
		}
		report(units.BytesSize(float64(sum.Current)) + " of " + units.BytesSize(float64(sum.Total)) + " downloaded")
		reported = time.Now()
	}
}

// pullRemedy goes by the text, as most of a registry's errors reach the client with no type.
func pullRemedy(err error, domain string) string {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(err.Error()), phrase) })
	}
	switch {
	case says("no matching manifest", "no match for platform"):
		return "set docker.platform to one that the image has"
	case says("toomanyrequests"):
		return "wait, or raise the registry's limit with `docker login " + domain + "`"
	case says("unauthorized", "denied", "auth credentials", "authentication required", "forbidden"):
		return "check the image's name, and run `docker login " + domain + "` as the user who runs PitCrew"
	case cerrdefs.IsNotFound(err) || says("not found", "manifest unknown"):
		return "check the image's name and tag, or build it on this engine"
	case says("no space left"):
		return "free some of the engine's disk, as with `docker image prune`"
	}
	return "check that the Docker engine can reach " + domain
}
