package tart

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
)

// An imageSource is what a pinned image is cloned from.
type imageSource struct {
	name string // for `tart clone`
	// content identifies the image's current content.
	content string
}

// pinImage returns the profile's own clone of its image. A local VM could change. A cached image could be evicted,
// and Tart does not report its OS. The clone has none of these problems.
func (b *Backend) pinImage(ctx context.Context, req backend.ResolveRequest) (image record, warnings []string, err error) {
	name := req.Spec.Image
	states, err := b.tart.states(ctx)
	if err != nil {
		return image, nil, err
	}
	last, err := b.lastPinned(req, states)
	if err != nil {
		return image, nil, err
	}
	var from imageSource
	remote := strings.Contains(name, "/")
	switch {
	case !remote:
		from, err = b.tart.localSource(name, states[name])
	case last != nil && (!req.Refresh || byDigest(name)):
		return *last, nil, nil
	default:
		from, warnings, err = b.tart.remoteSource(ctx, req, states)
	}
	switch {
	case err == nil:
		image, err = b.cloneImage(ctx, req, from)
		return image, warnings, err
	case last != nil && ctx.Err() == nil:
		return *last, []string{fmt.Sprintf("using the last copy of %s: %v", name, err)}, nil
	default:
		return image, nil, err
	}
}

// lastPinned returns the newest clone that the profile has of its image, or nil.
func (b *Backend) lastPinned(req backend.ResolveRequest, states map[string]state) (*record, error) {
	images, err := b.images.all(req.Owner)
	var last *record
	for _, r := range images {
		usable := r.Profile == req.Spec.Name && r.Source == req.Spec.Image && r.Phase == backend.Prepared && states[r.VM] == stopped
		if usable && (last == nil || r.Created.After(last.Created)) {
			last = &r
		}
	}
	return last, err
}

func (p program) localSource(name string, s state) (imageSource, error) {
	switch s {
	case absent:
		return imageSource{}, fmt.Errorf("there is no VM named %s in %s: see `tart list`, or name an image with its registry, such as %s", name, p.home, exampleImage)
	case running, suspended:
		// The clones of a suspended VM would share its memory and its MAC.
		return imageSource{}, fmt.Errorf("the VM %s is %s, but only a stopped VM can be used as an image: shut it down", name, s)
	}
	config, err := os.ReadFile(p.file(name, "config.json"))
	if err != nil {
		return imageSource{}, err
	}
	disk, err := os.Stat(p.file(name, "disk.img"))
	if errors.Is(err, fs.ErrNotExist) { // a stacked VM writes to an overlay of an image that never changes
		disk, err = os.Stat(p.file(name, "overlay.asif"))
	}
	if err != nil {
		return imageSource{}, err
	}
	return imageSource{name, digest(name, string(config), fmt.Sprint(disk.Size(), disk.ModTime().UnixNano()))}, nil
}

// cloneImage returns the profile's clone of a source, and makes it if there is none.
func (b *Backend) cloneImage(ctx context.Context, req backend.ResolveRequest, from imageSource) (record, error) {
	name := "image-" + digest(req.Owner, req.Spec.Name, req.Spec.Image, from.content)[:16]
	f := b.images.folder(name)
	unlock, err := f.createAndLock(ctx)
	if err != nil {
		return record{}, err
	}
	defer unlock()

	r, err := b.images.read(name)
	if errors.Is(err, backend.ErrNotFound) {
		r = record{Name: name, Owner: req.Owner, Profile: req.Spec.Name, Source: req.Spec.Image, Content: from.content}
		err = r.create(f)
	}
	if err != nil {
		return r, err
	}
	if r.Phase == backend.Prepared {
		if _, err := b.tart.hardware(ctx, r.VM); !failedWith(err, textMissing, textBroken) {
			return r, err
		}
	}
	if err := b.tart.clone(ctx, from.name, r); err != nil {
		return r, err
	}
	r.Hardware, err = b.tart.hardware(ctx, r.VM)
	if err != nil {
		return r, err
	}
	r.Phase = backend.Prepared
	return r, r.save()
}

// Prune deletes the clones that Resolve made. Workers do not depend on them. It
// leaves Tart's cache of pulled images, which is shared with whatever else uses
// the home, and which Tart trims itself when it needs room.
func (b *Backend) Prune(ctx context.Context, req backend.PruneRequest) error {
	images, err := b.images.all(req.Owner)
	for _, r := range images {
		if (req.Profile == "" || req.Profile == r.Profile) && !slices.Contains(req.Keep, r.Name) {
			err = errors.Join(err, b.tart.removeByName(ctx, b.images, r.Name))
		}
	}
	return err
}
