package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
)

// An imageLayout records how a worker image was customized. It is kept in a label, so that any process can make a
// worker from the image's id alone.
type imageLayout struct {
	UID       int      `json:"uid,omitempty"`
	GID       int      `json:"gid,omitempty"`
	Home      string   `json:"home,omitempty"`
	RunnerDir string   `json:"runner_dir,omitempty"`
	Caches    []string `json:"caches,omitempty"`  // their names
	Sidecar   string   `json:"sidecar,omitempty"` // its image's id
	Shared    []string `json:"shared,omitempty"`  // the folders that are volumes, so that the sidecar has them too
	// RelayNode is the node that runs the mirror's relay. Empty means that the image has no relay.
	RelayNode string `json:"relay_node,omitempty"`
}

func layoutIn(labels map[string]string) (l imageLayout) {
	_ = json.Unmarshal([]byte(labels[layoutLabel]), &l) // an image with no such label has the zero layout
	return l
}

func (e *engine) layoutOf(ctx context.Context, imageID string) (imageLayout, error) {
	if known, ok := e.layouts.Load(imageID); ok {
		return known.(imageLayout), nil
	}
	found, err := e.api.ImageInspect(ctx, imageID)
	if err != nil {
		return imageLayout{}, e.explainImage("inspect the worker image", err)
	}
	var l imageLayout
	if found.Config != nil {
		l = layoutIn(found.Config.Labels)
	}
	e.layouts.Store(imageID, l)
	return l, nil
}

// expand replaces a leading tilde by the home of the runner's user.
func (l imageLayout) expand(dir string) string {
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		return path.Join(l.Home, rest)
	}
	return dir
}

func (s workerSettings) needsLayout() bool {
	return len(s.caches) > 0 || s.sidecar != nil || s.mirrorDir != ""
}

func (l imageLayout) user() string { return fmt.Sprintf("%d:%d", l.UID, l.GID) }
