package dockerhost

import (
	"context"
	"fmt"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
)

// ParseImage reads an image's name or id. Its error suggests an example instead.
func ParseImage(name, example string) (reference.Reference, error) {
	ref, err := reference.ParseAnyReference(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not an image's name (%w): write one such as %s", name, err, example)
	}
	return ref, nil
}

// ListImages is the client's ImageList. On the containerd store that fails with
// "not found" if any image is removed while it runs, so it is tried again.
func ListImages(ctx context.Context, api *client.Client, opts image.ListOptions) (images []image.Summary, err error) {
	const attempts = 10
	for range attempts {
		images, err = api.ImageList(ctx, opts)
		if !cerrdefs.IsNotFound(err) {
			break
		}
	}
	return images, err
}
