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
	"github.com/pitcrew/pitcrew/internal/dockerhost"
	"github.com/pitcrew/pitcrew/profile"
)

// DefaultImage is the image of a profile that names none.
const DefaultImage = "ghcr.io/actions/actions-runner:latest"

// cleansUpSince is the API version of Docker 24, which removes a job's tasks with its service.
const cleansUpSince = "1.43"

const noNode = "no ready, active node meets swarm.constraints and is large enough for resources, so jobs will wait: add one, or change those keys"

// Resolve pins the spec's image by its digest in the registry. It pulls nothing:
// each node does that for its first worker. An image that was built or loaded
// on the manager node has no digest, and is pinned by id with a warning.
func (b *Backend) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	if err := dockerhost.CheckLimits(req.Spec.Resources); err != nil {
		return backend.Resolved{}, err
	}
	nodes, err := b.usableNodes(ctx)
	if err != nil {
		return backend.Resolved{}, err
	}
	pinned, warnings, err := b.cluster.pin(ctx, cmp.Or(req.Spec.Image, DefaultImage), req.Refresh)
	if err != nil {
		return backend.Resolved{}, err
	}
	if !slices.ContainsFunc(nodes, func(node swarm.Node) bool { return fits(req.Spec.Resources, node) }) {
		warnings = append(warnings, noNode)
	}
	if versions.LessThan(b.cluster.api.ClientVersion(), cleansUpSince) {
		warnings = append(warnings, "the manager node's Docker may keep the containers of finished workers until it restarts: "+
			"upgrade it to 24 or later, or run `docker container prune` on the nodes now and then")
	}
	s := b.shape
	shape := fmt.Appendf(nil, "%q", [][]string{{format, pinned, s.network, s.exports.Reveal()}, s.runnerDirs, slices.Sorted(slices.Values(s.placement.texts()))})
	return backend.Resolved{Image: pinned, Fingerprint: fmt.Sprintf("%x", sha256.Sum256(shape)), Warnings: warnings}, nil
}

func fits(limits profile.Resources, node swarm.Node) bool {
	has := node.Description.Resources
	return limits.CPUs*1e9 <= float64(has.NanoCPUs) && limits.Memory <= has.MemoryBytes
}

// pin returns NAME@DIGEST or an image's id, and warnings.
func (c *cluster) pin(ctx context.Context, name string, refresh bool) (string, []string, error) {
	parsed, err := reference.ParseAnyReference(name)
	if err != nil {
		return "", nil, fmt.Errorf("%q is not an image's name (%w): write one such as %s", name, err, DefaultImage)
	}
	local, err := c.localImage(ctx, parsed.String())
	if err != nil {
		return "", nil, err
	}
	ref, named := parsed.(reference.Named)
	var known string
	if named {
		known = knownDigest(ref, local)
	}
	switch {
	case local != nil && known == "":
		return local.ID, []string{fmt.Sprintf("the image %s has no digest from a registry, so it works only on nodes that hold the very same one: "+
			"push it to a registry, or load it on every node", name)}, nil
	case !named:
		return "", nil, fmt.Errorf("the manager node has no image %s, and an id cannot be pulled: name a tag in a registry", name)
	}

	var warnings []string
	domain := reference.Domain(ref)
	login, loginErr := dockerhost.Login(domain)
	if loginErr != nil {
		loginErr = fmt.Errorf("read the Docker login for %s: %w", domain, loginErr)
		warnings = append(warnings, loginErr.Error()+"; nodes pull without it")
	}
	if _, fixed := ref.(reference.Canonical); fixed || known != "" && !refresh {
		return known, warnings, nil
	}
	found, err := c.api.DistributionInspect(ctx, reference.TagNameOnly(ref).String(), login)
	if err == nil {
		return ref.Name() + "@" + found.Descriptor.Digest.String(), warnings, nil
	}
	err = fmt.Errorf("look up %s: %w: check the image's name, that the manager node can reach %s, and `docker login %[3]s` as the user who runs PitCrew", name, err, domain)
	if known == "" || ctx.Err() != nil {
		return "", nil, errors.Join(err, loginErr)
	}
	return known, append(warnings, "using the digest of the manager node's copy of the image: "+err.Error()), nil
}

// knownDigest returns NAME@DIGEST if that is known without the registry. local may be nil.
func knownDigest(ref reference.Named, local *image.InspectResponse) string {
	if fixed, ok := ref.(reference.Canonical); ok {
		return ref.Name() + "@" + fixed.Digest().String()
	}
	if local == nil {
		return ""
	}
	for _, repoDigest := range slices.Sorted(slices.Values(local.RepoDigests)) {
		if origin, err := reference.ParseNormalizedNamed(repoDigest); err == nil && origin.Name() == ref.Name() {
			return origin.String()
		}
	}
	return ""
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
