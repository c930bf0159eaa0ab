package docker

import (
	"encoding/json"
	"strconv"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// labelFormat is the version of the labels, the tags, the marker files and the shell's protocol.
const labelFormat = "1"

const (
	preinstallLabel = "pitcrew.preinstall"
	memoryLabel     = "pitcrew.memory"
	// A worker's reservation in JSON, which may be empty, and whether it has a sidecar.
	reservationLabel = "pitcrew.holds"
	hasSidecarLabel  = "pitcrew.paired"
	// The CPUs that move between a worker and its sidecar. Empty or 0 means that each has a fixed limit.
	balancedLabel = "pitcrew.balanced"
	// On a sidecar, which has no worker label: its worker's name.
	sidecarLabel = "pitcrew.sidecar"
	// The network of PitCrew's own that a worker has joined. Empty means that it is not confined.
	networkLabel = "pitcrew.network"

	// On PitCrew's networks: their owner, and their policy in JSON. The firewall's
	// container has the owner too, and a digest of its rules.
	firewallLabel = "pitcrew.firewall"
	policyLabel   = "pitcrew.firewall.policy"
	rulesLabel    = "pitcrew.firewall.rules"
	// On those networks: the id of an image with nft, for a process that has resolved nothing.
	firewallImageLabel = "pitcrew.firewall.image"

	// On the copies of a cache: its name, the set that they form, and the user who owns their files.
	cacheLabel     = "pitcrew.cache"
	cacheSetLabel  = "pitcrew.cache.set"
	cacheUserLabel = "pitcrew.cache.user"

	// On the image of a worker's kept files, and so on its containers: the worker's name and owner, when the
	// files were kept and when they expire, and the names of their volumes.
	keptLabel        = "pitcrew.kept"
	keptOwnerLabel   = "pitcrew.kept.owner"
	keptSinceLabel   = "pitcrew.kept.since"
	keptUntilLabel   = "pitcrew.kept.until"
	keptVolumesLabel = "pitcrew.kept.volumes"

	// On worker images.
	recipeLabel = "pitcrew.image.recipe"
	runnerLabel = "pitcrew.image.runner"
	layoutLabel = "pitcrew.image.layout"
	// On built images: the ids of those that the Dockerfile named.
	basesLabel = "pitcrew.image.bases"
)

func (s workerSettings) labels(req backend.Request) map[string]string {
	labels := dockerhost.WorkerLabels(labelFormat, req)
	labels[preinstallLabel] = strconv.FormatBool(s.hasPrepareStep(req.Spec))
	labels[memoryLabel] = strconv.FormatInt(req.Spec.Resources.Memory, 10)
	// Set even if empty, as an image that was committed from a worker would supply its own.
	labels[reservationLabel] = ""
	labels[hasSidecarLabel] = strconv.FormatBool(s.sidecar != nil)
	if s.sidecar != nil {
		labels[balancedLabel] = strconv.FormatFloat(s.balancedCPUs(req.Spec.Resources), 'f', -1, 64)
	}
	return labels
}

// isWorker reports whether a container is the worker that its label names. The owner label is not enough, as an
// image that was committed from a worker passes its labels on to anybody's containers.
func isWorker(labels map[string]string, containerName string) bool {
	return labels[dockerhost.WorkerLabel] != "" && "/"+labels[dockerhost.WorkerLabel] == containerName
}

// asLabel returns a value as JSON, or "" for the zero value.
func asLabel[T imageLayout | reservation](value T) string {
	text, _ := json.Marshal(value) // both are plain data
	if string(text) == "{}" {
		return ""
	}
	return string(text)
}
