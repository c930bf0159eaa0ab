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

	// On worker images.
	recipeLabel = "pitcrew.image.recipe"
	runnerLabel = "pitcrew.image.runner"
	// On built images: the ids of those that the Dockerfile named.
	basesLabel = "pitcrew.image.bases"
)

func labelsOf(req backend.Request) map[string]string {
	labels := map[string]string{
		formatLabel:     labelFormat,
		ownerLabel:      req.Owner,
		nameLabel:       req.Name,
		scopeLabel:      req.Scope,
		profileLabel:    req.Spec.Name,
		preinstallLabel: strconv.FormatBool(req.Spec.Preinstall.Script != ""),
		memoryLabel:     strconv.FormatInt(req.Spec.Resources.Memory, 10),
	}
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
