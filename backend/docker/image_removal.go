package docker

import (
	"context"
	"errors"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/backend"
)

// removeUnusedImages removes images, and what PitCrew pulled or built for them, unless something else needs them.
func (e *engine) removeUnusedImages(ctx context.Context, req backend.PruneRequest, ids []string) error {
	// One caller at a time. Otherwise two profiles that share an image would each leave its base to the other.
	if err := e.pruning.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.pruning.Release(1)
	s, err := e.listInventory(ctx, req)
	if err != nil {
		return err
	}
	var faults []error
	for _, id := range ids {
		faults = append(faults, e.removeIfUnused(ctx, s, id))
	}
	return errors.Join(faults...)
}

// An imageInventory is the engine's images and their uses, during one removal.
type imageInventory struct {
	req    backend.PruneRequest
	images map[string]image.Summary
	inUse  map[string]bool // by a container, or in Keep
	steps  map[string]bool // the intermediate images of a built image that was removed
}

func (e *engine) listInventory(ctx context.Context, req backend.PruneRequest) (imageInventory, error) {
	s := imageInventory{req: req, images: map[string]image.Summary{}, inUse: map[string]bool{}, steps: map[string]bool{}}
	images, err := e.listImages(ctx, image.ListOptions{All: true})
	if err != nil {
		return s, err
	}
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true})
	if err != nil {
		return s, e.explain("list containers", err)
	}
	for _, i := range images {
		// Older engines list these for an image that has none.
		isNone := func(ref string) bool { return strings.HasPrefix(ref, "<none>") }
		i.RepoTags = slices.DeleteFunc(i.RepoTags, isNone)
		i.RepoDigests = slices.DeleteFunc(i.RepoDigests, isNone)
		s.images[i.ID] = i
	}
	for _, c := range containers {
		s.inUse[c.ImageID] = true
	}
	for _, id := range req.Keep {
		s.inUse[id] = true
	}
	return s, nil
}

// basesOf returns the images that a built image's Dockerfile named, or a worker
// image's sidecar. Without one of them it would be pulled again, and perhaps built again.
func basesOf(i image.Summary) []string {
	if len(tagsIn(i.RepoTags, workerRepo)) > 0 {
		return strings.Fields(layoutIn(i.Labels).Sidecar)
	}
	if len(tagsIn(i.RepoTags, builtRepo)) == 0 {
		return nil // the label is inherited
	}
	return strings.Fields(i.Labels[basesLabel])
}

func (s imageInventory) needed(id string) bool {
	for _, other := range s.images {
		if other.ParentID == id || slices.Contains(basesOf(other), id) {
			return true
		}
	}
	return s.inUse[id]
}

// tagChanges returns the tags to add to an image, and then the references to remove
// from it. The engine deletes an image with its last one. PitCrew's own tag
// goes last, so that a later Prune can finish the work.
func (s imageInventory) tagChanges(i image.Summary) (add, remove []string) {
	if profileTags := tagsIn(i.RepoTags, workerRepo); len(profileTags) > 0 {
		add, remove = withoutProfile(profileTags, s.req)
		heldByOthers := len(profileTags)+len(add) > len(remove)
		needsItsLastTag := !heldByOthers && s.needed(i.ID)
		if slices.Contains(s.req.Keep, i.ID) || needsItsLastTag {
			return nil, nil
		}
		return add, remove
	}
	own := tagsIn(i.RepoTags, builtRepo, pulledRepo)
	names := slices.DeleteFunc(slices.Clone(i.RepoTags), func(tag string) bool { return slices.Contains(own, tag) })
	switch {
	case s.needed(i.ID):
		return nil, nil
	case s.steps[i.ID] && len(i.RepoTags)+len(i.RepoDigests) == 0:
		return nil, []string{i.ID}
	case len(own) == 0 || slices.ContainsFunc(names, func(name string) bool { return !ownsName(own, name) }):
		return nil, own // it is the user's
	}
	return nil, slices.Concat(names, i.RepoDigests, own)
}

// withoutProfile rewrites a worker image's tags to leave out the profiles in a request.
func withoutProfile(tags []string, req backend.PruneRequest) (add, remove []string) {
	for _, tag := range tagsOf(tags, req.Owner, req.Profile) {
		remove = append(remove, tag.String())
		tag.profiles = slices.DeleteFunc(tag.profiles, func(p string) bool { return req.Profile == "" || p == profileDigest(req.Profile) })
		if len(tag.profiles) > 0 {
			add = append(add, tag.String())
		}
	}
	return add, remove
}

// removeIfUnused removes an image if nothing needs it, and then those that it was made from.
func (e *engine) removeIfUnused(ctx context.Context, s imageInventory, id string) error {
	i := s.images[id]
	add, remove := s.tagChanges(i)
	for _, tag := range add {
		if err := e.api.ImageTag(ctx, id, tag); err != nil {
			return e.explain("tag the image "+id, err)
		}
	}
	deleted := false
	for _, ref := range remove {
		replies, err := e.api.ImageRemove(ctx, ref, image.RemoveOptions{})
		if cerrdefs.IsConflict(err) { // it has come into use
			return nil
		}
		if err != nil && !cerrdefs.IsNotFound(err) {
			return e.explain("remove the image "+ref, err)
		}
		deleted = deleted || slices.ContainsFunc(replies, func(r image.DeleteResponse) bool { return r.Deleted != "" })
	}
	if !deleted {
		return nil
	}
	delete(s.images, id)
	bases := basesOf(i)
	if len(tagsIn(i.RepoTags, builtRepo)) > 0 {
		for step := i.ParentID; step != "" && !slices.Contains(bases, step); step = s.images[step].ParentID {
			s.steps[step] = true
		}
	}
	var faults []error
	for _, source := range append([]string{i.ParentID}, bases...) {
		faults = append(faults, e.removeIfUnused(ctx, s, source))
	}
	return errors.Join(faults...)
}
