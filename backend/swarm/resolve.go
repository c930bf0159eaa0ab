package swarm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/swarm"
	"github.com/docker/docker/api/types/versions"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/profile"
)

// DefaultImage is the image of a profile that names none.
const DefaultImage = "ghcr.io/actions/actions-runner:latest"

// cleansUpSince is the API version of Docker 24, which removes a job's tasks with its service.
const cleansUpSince = "1.43"

const noNodeWarning = "no ready, active node matches swarm.constraints and is large enough for resources, so jobs will wait: add a node, or change those keys"

// Resolve pins the spec's image by its digest in the registry. It pulls nothing:
// each node does that for its first worker. An image that was built or loaded
// on the manager node has no digest, and is pinned by id with a warning.
func (b *Backend) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	if err := dockerhost.CheckLimits(req.Spec.Resources); err != nil {
		return backend.Resolved{}, err
	}
	if _, err := b.settings.describeReach(req.Spec); err != nil {
		return backend.Resolved{}, err
	}
	nodes, err := b.usableNodes(ctx)
	if err != nil {
		return backend.Resolved{}, err
	}
	pinned, warnings, err := b.cluster.pinImage(ctx, cmp.Or(req.Spec.Image, DefaultImage), req.Refresh)
	if err != nil {
		return backend.Resolved{}, err
	}
	if !slices.ContainsFunc(nodes, func(node swarm.Node) bool { return fits(req.Spec.Resources, node) }) {
		warnings = append(warnings, noNodeWarning)
	}
	if versions.LessThan(b.cluster.api.ClientVersion(), cleansUpSince) {
		warnings = append(warnings, "the manager node's Docker may keep the containers of finished workers until it restarts: "+
			"upgrade it to 24 or later, or run `docker container prune` on the nodes now and then")
	}
	s := b.settings
	inputs := fmt.Appendf(nil, "%q", [][]string{{format, pinned, s.network, s.exports.Reveal()}, s.runnerDirs, slices.Sorted(slices.Values(s.placement.texts()))})
	return backend.Resolved{Image: pinned, Fingerprint: fmt.Sprintf("%x", sha256.Sum256(inputs)), Warnings: warnings}, nil
}

func fits(limits profile.Resources, node swarm.Node) bool {
	has := node.Description.Resources
	return limits.CPUs*1e9 <= float64(has.NanoCPUs) && limits.Memory <= has.MemoryBytes
}

// pinImage returns NAME@DIGEST or an image's id, and warnings.
func (c *cluster) pinImage(ctx context.Context, name string, refresh bool) (string, []string, error) {
	parsed, err := dockerhost.ParseImage(name, DefaultImage)
	if err != nil {
		return "", nil, err
	}
	local, err := c.localImage(ctx, parsed.String())
	if err != nil {
		return "", nil, err
	}
	ref, named := parsed.(reference.Named)
	if local != nil && !named {
		return local.ID, []string{localImageWarning(name)}, nil
	}
	if !named {
		return "", nil, fmt.Errorf("the manager node has no image %s, and cannot pull an image by its id: use a tag in a registry", name)
	}

	if fixed, ok := ref.(reference.Canonical); ok {
		return c.pinInRegistry(ctx, ref, ref.Name()+"@"+fixed.Digest().String(), false)
	}
	if local == nil {
		return c.pinInRegistry(ctx, ref, "", true)
	}
	return c.pinCopy(ctx, ref, local, refresh)
}

// pinCopy is pin for a tag that the manager node holds. It never takes a registry's image for one that was made there.
func (c *cluster) pinCopy(ctx context.Context, ref reference.Named, local *image.InspectResponse, refresh bool) (string, []string, error) {
	warnings := []string{localImageWarning(reference.FamiliarString(ref))}
	held := dockerhost.RepoDigest(ref, local.RepoDigests)
	if held == nil {
		return local.ID, warnings, nil
	}
	info, err := c.api.Info(ctx)
	if err != nil {
		return "", nil, c.explain("query the Docker engine", err)
	}
	source, warning := dockerhost.Registry, ""
	if dockerhost.UsesContainerdStore(info) {
		source, warning = c.sources.Find(ctx, c.api, ref, held)
	}
	switch {
	case source == dockerhost.Registry:
		return c.pinInRegistry(ctx, ref, held.String(), refresh)
	case source == dockerhost.Unknown:
		// A node that holds this very image runs it, and any other can pull it once the registry is back.
		return held.String(), []string{warning}, nil
	case warning != "":
		warnings = append(warnings, warning)
	}
	return local.ID, warnings, nil
}

func localImageWarning(name string) string {
	return fmt.Sprintf("the image %s has no digest from a registry, so it works only on nodes that have exactly the same image: "+
		"push it to a registry, or load it on every node", name)
}

// pinInRegistry returns NAME@DIGEST. That is known, which may be empty, unless lookUp is set and the registry answers.
func (c *cluster) pinInRegistry(ctx context.Context, ref reference.Named, known string, lookUp bool) (string, []string, error) {
	var warnings []string
	domain := reference.Domain(ref)
	login, loginErr := dockerhost.Login(domain)
	if loginErr != nil {
		loginErr = fmt.Errorf("read the Docker login for %s: %w", domain, loginErr)
		warnings = append(warnings, loginErr.Error()+"; nodes pull the image without a login")
	}
	if !lookUp {
		return known, warnings, nil
	}
	found, err := c.api.DistributionInspect(ctx, reference.TagNameOnly(ref).String(), login)
	if err == nil {
		return ref.Name() + "@" + found.Descriptor.Digest.String(), warnings, nil
	}
	remedy := fmt.Sprintf("check the image's name, that the manager node can reach %s, and `docker login %[1]s` as the user who runs PitCrew", domain)
	if dockerhost.RefusalOf(err) == dockerhost.Throttled {
		remedy = dockerhost.Throttled.Remedy(domain)
	}
	err = fmt.Errorf("look up %s: %w: %s", reference.FamiliarString(ref), err, remedy)
	if known == "" || ctx.Err() != nil {
		return "", nil, errors.Join(err, loginErr)
	}
	return known, append(warnings, "using the digest of the manager node's copy of the image: "+err.Error()), nil
}

func isImageID(pinned string) bool { return strings.HasPrefix(pinned, "sha256:") }

// localImage returns nil if the manager node has no such image.
func (c *cluster) localImage(ctx context.Context, name string) (*image.InspectResponse, error) {
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	found, err := c.api.ImageInspect(ctx, name)
	if cerrdefs.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, c.explain("inspect the image "+name, err)
	}
	return &found, nil
}
