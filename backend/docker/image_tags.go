package docker

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// Tags record which images are PitCrew's, as they are all that can be added to
// an image that exists, and any process can read them. Each has the form
// REPOSITORY:FORMAT-OWNER-PROFILES-DETAIL, under a registry that cannot exist.
const (
	// A worker image's tags name every profile that uses it.
	workerRepo = "pitcrew.invalid/worker"
	// These have one, for the profile that first asked for them. They stay while an image is made from them.
	builtRepo  = "pitcrew.invalid/built"
	pulledRepo = "pitcrew.invalid/pulled"
)

var ownRepos = []string{workerRepo, builtRepo, pulledRepo}

// profilesPerTag keeps a tag within Docker's 128 characters.
const profilesPerTag = 10

func profileDigest(name string) string { return digest(name)[:8] }

// An ownTag is one of PitCrew's tags. Its owner and profiles are digests of their names.
type ownTag struct {
	repo, owner string
	profiles    []string
	detail      string
}

func tagFor(repo string, req backend.ResolveRequest, detail string) ownTag {
	return ownTag{repo, shortDigest(req.Owner), []string{profileDigest(req.Spec.Name)}, detail}
}

func (t ownTag) String() string {
	return t.repo + ":" + strings.Join([]string{labelFormat, t.owner, strings.Join(t.profiles, "."), t.detail}, "-")
}

// tagsOf returns the tags that name an owner's profile, or any of them if profile is empty.
func tagsOf(tags []string, owner, profile string) []ownTag {
	var found []ownTag
	for _, tag := range tagsIn(tags, ownRepos...) {
		repo, rest, _ := strings.Cut(tag, ":")
		if parts := strings.SplitN(rest, "-", 4); len(parts) == 4 && parts[1] == shortDigest(owner) {
			found = append(found, ownTag{repo, parts[1], strings.Split(parts[2], "."), parts[3]})
		}
	}
	return slices.DeleteFunc(found, func(t ownTag) bool { return profile != "" && !slices.Contains(t.profiles, profileDigest(profile)) })
}

// A pendingTag is a profile that waits to be named in a worker image's tags.
type pendingTag struct{ image, owner, profile string }

// tagForProfile tags a worker image as a profile's. The engine syncs its disk for each
// tag, so profiles that ask at the same time share one.
func (e *engine) tagForProfile(ctx context.Context, req backend.ResolveRequest, worker workerImage) error {
	if len(tagsOf(worker.tags, req.Owner, req.Spec.Name)) > 0 {
		return nil
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	mine := &pendingTag{worker.id, req.Owner, req.Spec.Name}
	e.pendingTags.Store(mine, nil)
	defer e.pendingTags.Delete(mine)
	for {
		_, err := e.taggings.do(ctx, digest(mine.image, mine.owner), func() (struct{}, error) {
			return struct{}{}, e.writePendingTags(ctx, mine.image, mine.owner)
		})
		if err != nil {
			return err
		}
		if _, stillPending := e.pendingTags.Load(mine); !stillPending {
			return nil
		}
	}
}

// writePendingTags names as many waiting profiles as fit in one tag.
func (e *engine) writePendingTags(ctx context.Context, id, owner string) error {
	tag := ownTag{repo: workerRepo, owner: shortDigest(owner), detail: shortDigest(id)}
	var batch []*pendingTag
	for key := range e.pendingTags.Range {
		if c := key.(*pendingTag); c.image == id && c.owner == owner && len(batch) < profilesPerTag {
			batch = append(batch, c)
			tag.profiles = append(tag.profiles, profileDigest(c.profile))
		}
	}
	if len(batch) == 0 {
		return nil
	}
	if err := e.api.ImageTag(ctx, id, tag.String()); err != nil {
		return err
	}
	for _, c := range batch {
		e.pendingTags.Delete(c)
	}
	return nil
}

// tagsIn returns those of an image's tags that are of this format, in one of the repositories.
func tagsIn(tags []string, repos ...string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		return !slices.ContainsFunc(repos, func(repo string) bool { return strings.HasPrefix(tag, repo+":"+labelFormat+"-") })
	})
}

// pulledTag marks an image that a pull of name brought to the engine. Its detail is
// ID.NAME, and then -NAME if the name was not the user's before, each as a digest.
func pulledTag(req backend.ResolveRequest, id, name string, ownName bool) string {
	detail := shortDigest(id) + "." + nameDigest(name)
	if ownName {
		detail += "-" + nameDigest(name)
	}
	return tagFor(pulledRepo, req, detail).String()
}

// nameDigest is the same for every way to write an image's name.
func nameDigest(name string) string {
	if ref, err := reference.ParseDockerRef(name); err == nil {
		name = ref.String()
	}
	return shortDigest(name)
}

// wasPulledAs reports whether an image with these tags came from PitCrew's pull of name.
func wasPulledAs(tags []string, name string) bool {
	return slices.ContainsFunc(tagsIn(tags, pulledRepo), func(tag string) bool { return strings.HasSuffix(tag, nameDigest(name)) })
}

// ownsName reports whether an image with these tags has its name from PitCrew's pull.
func ownsName(tags []string, name string) bool {
	return slices.ContainsFunc(tagsIn(tags, pulledRepo), func(tag string) bool { return strings.HasSuffix(tag, "-"+nameDigest(name)) })
}

// imagesTagged lists the images that have a tag like one of the patterns.
func (e *engine) imagesTagged(ctx context.Context, patterns ...string) ([]image.Summary, error) {
	args := filters.NewArgs()
	for _, pattern := range patterns {
		args.Add("reference", pattern)
	}
	return e.listImages(ctx, image.ListOptions{Filters: args})
}

func (e *engine) listImages(ctx context.Context, opts image.ListOptions) ([]image.Summary, error) {
	images, err := dockerhost.ListImages(ctx, e.api, opts)
	if err != nil {
		return nil, e.explain("list images", err)
	}
	return images, nil
}

// oldest returns the image that every process picks if several have made the same one at once.
func oldest(images []image.Summary) image.Summary {
	return slices.MinFunc(images, func(a, b image.Summary) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.ID, b.ID))
	})
}
