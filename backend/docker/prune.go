package docker

import (
	"context"
	"errors"
	"slices"

	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/backend"
)

// Prune removes the profile's worker images that are not in Keep, and then
// what PitCrew built or pulled for them, unless anything else needs it. It
// forces nothing. It also removes the scratch containers that a crash left,
// and the profile's caches that no image in Keep was resolved with.
func (b *Backend) Prune(ctx context.Context, req backend.PruneRequest) error {
	e := b.engine
	if _, err := e.cachedInfo(ctx); err != nil {
		return err
	}
	cleanupErr := errors.Join(e.removeOldScratch(ctx, req.Owner), b.pruneNetworks(ctx, req))

	// Every profile asks at the start, and mostly there is nothing to do.
	own, err := e.imageListings.do(ctx, "", func() ([]image.Summary, error) { return e.imagesTagged(ctx, ownRepos...) })
	if err != nil {
		return err
	}
	cleanupErr = errors.Join(cleanupErr, e.pruneCaches(ctx, req, own))
	var surplus []string
	for _, i := range own {
		belongsToProfile := len(tagsOf(i.RepoTags, req.Owner, req.Profile)) > 0
		if belongsToProfile && !slices.Contains(req.Keep, i.ID) {
			surplus = append(surplus, i.ID)
		}
	}
	if len(surplus) == 0 {
		return cleanupErr
	}
	return errors.Join(cleanupErr, e.removeUnusedImages(ctx, req, surplus))
}
