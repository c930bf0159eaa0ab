package docker

import (
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
)

// labelFormat is the version of the labels, the tags, the marker files and the shell's protocol.
const labelFormat = "1"

const (
	formatLabel     = "pitcrew.format"
	ownerLabel      = "pitcrew.owner"
	nameLabel       = "pitcrew.worker"
	scopeLabel      = "pitcrew.scope"
	profileLabel    = "pitcrew.profile"
	preinstallLabel = "pitcrew.preinstall"
	memoryLabel     = "pitcrew.memory"
	metadataPrefix  = "pitcrew.meta."
	// What a worker has to itself, as a holding in JSON or else empty, and whether it has a sidecar.
	holdsLabel  = "pitcrew.holds"
	pairedLabel = "pitcrew.paired"
	// On a sidecar, in place of nameLabel: its worker's name.
	sidecarLabel = "pitcrew.sidecar"

	// On the copies of a cache: its name, the set that they form, and the user who owns their files.
	cacheLabel     = "pitcrew.cache"
	cacheSetLabel  = "pitcrew.cache.set"
	cacheUserLabel = "pitcrew.cache.user"

	// On worker images.
	recipeLabel = "pitcrew.image.recipe"
	runnerLabel = "pitcrew.image.runner"
	layoutLabel = "pitcrew.image.layout"
	// On built images: the ids of those that the Dockerfile named.
	basesLabel = "pitcrew.image.bases"
)

func (s shape) labels(req backend.Request) map[string]string {
	labels := map[string]string{
		formatLabel:     labelFormat,
		ownerLabel:      req.Owner,
		nameLabel:       req.Name,
		scopeLabel:      req.Scope,
		profileLabel:    req.Spec.Name,
		preinstallLabel: strconv.FormatBool(s.prepares(req.Spec)),
		memoryLabel:     strconv.FormatInt(req.Spec.Resources.Memory, 10),
	}
	// Set even if empty, as an image that was committed from a worker would supply its own.
	labels[holdsLabel], labels[pairedLabel] = "", strconv.FormatBool(s.sidecar != nil)
	for key, value := range req.Metadata {
		labels[metadataPrefix+key] = value
	}
	return labels
}

// marked reports whether a container is the worker of that name. The owner
// label alone would not do, as an image committed from a worker hands its
// labels on to anybody's containers.
func marked(labels map[string]string, containerName string) bool {
	return labels[nameLabel] != "" && "/"+labels[nameLabel] == containerName
}

func metadataOf(labels map[string]string) map[string]string {
	metadata := map[string]string{}
	for label, value := range labels {
		if key, ok := strings.CutPrefix(label, metadataPrefix); ok {
			metadata[key] = value
		}
	}
	return metadata
}
