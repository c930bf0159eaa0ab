package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

const progressInterval = 5 * time.Second

// A pinnedImage is the image that a name referred to when it was resolved.
type pinnedImage struct {
	id       string
	inputs   string // for a built image, the digest of all that it was built from
	origin   runnerOrigin
	warnings []string
}

func (b *Backend) pinImage(ctx context.Context, name string, req backend.ResolveRequest) (pinnedImage, error) {
	ref, err := dockerhost.ParseImage(name, DefaultImage)
	if err != nil {
		return pinnedImage{}, err
	}
	report := func(line string) {
		if req.Progress != nil && ctx.Err() == nil {
			req.Progress(line)
		}
	}
	key := digest(ref.String(), b.settings.platformName(), strconv.FormatBool(req.Refresh))
	heartbeat := func() { report("waiting for another profile's pull of " + name) }
	return b.engine.pulls.doLong(ctx, key, heartbeat, func(advance func()) (pinnedImage, error) {
		return b.pinOrPull(ctx, req, name, ref, func(line string) {
			advance()
			report(line)
		})
	})
}

// pinOrPull pulls an image that is missing or may be out of date. It never pulls over one that was made on the engine.
func (b *Backend) pinOrPull(ctx context.Context, req backend.ResolveRequest, name string, ref reference.Reference, report func(string)) (pinnedImage, error) {
	info, err := b.engine.cachedInfo(ctx)
	if err != nil {
		return pinnedImage{}, err
	}
	stored, err := b.findStoredImage(ctx, req.Owner, name)
	if err != nil {
		return pinnedImage{}, err
	}
	named, pullable := ref.(reference.Named)
	if stored == nil && !pullable {
		return pinnedImage{}, unpullable(name)
	}
	if stored == nil {
		return b.pullOrFallBack(ctx, req, named, nil, report)
	}

	_, byDigest := ref.(reference.Digested)
	// A profile with docker.platform may have pulled the same name.
	foreign := b.settings.platform == nil && !byDigest && stored.Architecture != info.version.Arch
	mayHaveMoved := req.Refresh && !byDigest
	if stored.hasPlatform && !mayHaveMoved && !foreign {
		return stored.pin(name), nil
	}
	source, warning := dockerhost.Local, ""
	if pullable {
		source, warning = b.engine.sourceOf(ctx, info, named, stored)
	}
	switch {
	case source == dockerhost.Registry:
		return b.pullOrFallBack(ctx, req, named, stored, report)
	case !stored.hasPlatform:
		return pinnedImage{}, b.wrongPlatform(name, stored)
	case warning != "":
		return stored.pin(name, warning), nil
	}
	return stored.pin(name), nil
}

func unpullable(name string) error {
	return fmt.Errorf("the Docker engine has no image %s, and cannot pull an image by its id: build or load it, or use a tag", name)
}

// pullOrFallBack pulls an image, and falls back on the local copy, which may be nil.
func (b *Backend) pullOrFallBack(ctx context.Context, req backend.ResolveRequest, ref reference.Named, stored *storedImage, report func(string)) (pinnedImage, error) {
	name := reference.FamiliarString(ref)
	var warnings []string
	login, loginErr := dockerhost.Login(reference.Domain(ref))
	if loginErr != nil {
		// A public image needs no login, and a service often cannot reach the user's keychain.
		loginErr = fmt.Errorf("read the Docker login for %s: %w", reference.Domain(ref), loginErr)
		warnings = []string{loginErr.Error() + "; the image was pulled without a login"}
	}
	before, err := b.engine.listImages(ctx, image.ListOptions{All: true})
	if err != nil {
		return pinnedImage{}, err
	}
	if err := b.pull(ctx, name, login, report); err != nil {
		if ctx.Err() != nil || client.IsErrConnectionFailed(err) {
			return pinnedImage{}, b.engine.explain("pull "+name, err)
		}
		err = errors.Join(fmt.Errorf("pull %s: %w: %s", name, err, dockerhost.RefusalOf(err).Remedy(reference.Domain(ref))), loginErr)
		if stored == nil || !stored.hasPlatform {
			return pinnedImage{}, err
		}
		return stored.pin(name, "using the local copy of the image: "+err.Error()), nil
	}
	// An image that is left without its tag would never be removed.
	ctx, cancel := withGrace(ctx)
	defer cancel()
	pulled, err := b.findStoredImage(ctx, req.Owner, name)
	if err != nil {
		return pinnedImage{}, err
	}
	if pulled == nil || !pulled.hasPlatform {
		return pinnedImage{}, fmt.Errorf("pulled %s, but the engine has no copy of it for the platform %q: check docker.platform", name, b.settings.platformName())
	}
	if !slices.ContainsFunc(before, func(i image.Summary) bool { return i.ID == pulled.ID }) {
		tag := pulledTag(req, pulled.ID, name, stored == nil || ownsName(stored.RepoTags, name))
		if err := b.engine.api.ImageTag(ctx, pulled.ID, tag); err != nil {
			return pinnedImage{}, b.engine.explain("tag "+name, err)
		}
	}
	return pulled.pin(name, warnings...), nil
}

func (b *Backend) pull(ctx context.Context, name, login string, report func(string)) error {
	report("pulling " + name)
	events, err := b.engine.api.ImagePull(ctx, name, image.PullOptions{RegistryAuth: login, Platform: b.settings.platformName()})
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
		err := decoder.Decode(&event)
		switch {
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
