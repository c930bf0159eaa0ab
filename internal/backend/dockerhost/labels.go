package dockerhost

import (
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
)

// The labels that say whose an object on an engine or a swarm is.
const (
	OwnerLabel   = "pitcrew.owner"
	ProfileLabel = "pitcrew.profile"
	ScopeLabel   = "pitcrew.scope"
	// WorkerLabel is on a worker alone, and holds its name.
	WorkerLabel = "pitcrew.worker"
	// FormatLabel holds the version of all that a backend stores.
	FormatLabel = "pitcrew.format"

	metadataPrefix = "pitcrew.meta."
)

// PoolLabels marks an object as belonging to a request's pool.
func PoolLabels(format string, req backend.Request) map[string]string {
	return map[string]string{FormatLabel: format, OwnerLabel: req.Owner, ProfileLabel: req.Spec.Name, ScopeLabel: req.Scope}
}

// WorkerLabels marks an object as the worker that a request names.
func WorkerLabels(format string, req backend.Request) map[string]string {
	labels := PoolLabels(format, req)
	labels[WorkerLabel] = req.Name
	for key, value := range req.Metadata {
		labels[metadataPrefix+key] = value
	}
	return labels
}

// Metadata returns what [WorkerLabels] took from a request's metadata.
func Metadata(labels map[string]string) map[string]string {
	metadata := map[string]string{}
	for label, value := range labels {
		if key, ok := strings.CutPrefix(label, metadataPrefix); ok {
			metadata[key] = value
		}
	}
	return metadata
}

// CheckFormat refuses a worker's labels of another format. kind is what has them, such as "container".
func CheckFormat(format, kind string, labels map[string]string) error {
	if found := labels[FormatLabel]; found != format {
		return fmt.Errorf("the %s %s has labels of format %q, from a newer PitCrew: upgrade, or remove the %[1]s", kind, labels[WorkerLabel], found)
	}
	return nil
}
