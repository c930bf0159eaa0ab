package dockerhost

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
)

// lookupTimeout bounds the questions to a registry about one image.
const lookupTimeout = 30 * time.Second

// UsesContainerdStore reports whether an engine keeps its images in containerd, as new installations do from Docker 29.
func UsesContainerdStore(info system.Info) bool {
	return slices.Contains(info.DriverStatus, [2]string{"driver-type", "io.containerd.snapshotter.v1"})
}

// RepoDigest returns the one of an image's digests that is in ref's repository, or nil.
//
// On the classic image store, only an image that was pulled from that repository or pushed to it has
// one. On the containerd store every image has one for each of its names, so ask [Sources] too.
func RepoDigest(ref reference.Named, repoDigests []string) reference.Canonical {
	for _, text := range slices.Sorted(slices.Values(repoDigests)) {
		parsed, err := reference.ParseNormalizedNamed(text)
		if err != nil || parsed.Name() != ref.Name() {
			continue
		}
		if digested, ok := parsed.(reference.Canonical); ok {
			return digested
		}
	}
	return nil
}

// A Source is where an engine's copy of an image came from.
type Source int

const (
	// Unknown means that the registry could not be asked.
	Unknown Source = iota
	// Registry means the one that the image's name points to.
	Registry
	// Local means that it was built, loaded or tagged on the engine. What a registry has under its name is somebody else's.
	Local
)

// Sources finds out where the images of a containerd store came from. The zero value is ready to use.
type Sources struct {
	// confirmed has the digests that a registry has had. It may delete one once its tag moves.
	confirmed sync.Map
}

// Find asks the registry whether it has the digest that the engine holds under the name ref.
// The warning, which may be empty, says why the image is not refreshed.
func (s *Sources) Find(ctx context.Context, api *client.Client, ref reference.Named, held reference.Canonical) (source Source, warning string) {
	if _, ok := s.confirmed.Load(held.String()); ok {
		return Registry, ""
	}
	domain := reference.Domain(ref)
	if strings.HasSuffix(domain, ".invalid") { // reserved, so that no such host exists
		return Local, ""
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	name := reference.FamiliarString(ref)
	login, _ := Login(domain) // a public image needs none

	_, err := api.DistributionInspect(ctx, held.String(), login)
	if err == nil {
		s.confirmed.Store(held.String(), nil)
		return Registry, ""
	}
	refusal := RefusalOf(err)
	// A name with no registry, as a local image usually has, is Docker Hub's, which denies access to what it does not have.
	absent := refusal == NotFound || (refusal == Denied && domain == "docker.io")
	if !absent {
		return Unknown, fmt.Sprintf("using the local copy of the image: cannot ask %s whether %s came from there: %v: %s", domain, name, err, refusal.Remedy(domain))
	}
	if _, err := api.DistributionInspect(ctx, reference.TagNameOnly(ref).String(), login); err != nil {
		return Local, ""
	}
	return Local, fmt.Sprintf("the image %s is not refreshed, because %s has a different image of that name and does not know this one: "+
		"rename it if you built it, or run `docker pull %[1]s` to use the registry's image", name, domain)
}
