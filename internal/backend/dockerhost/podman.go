package dockerhost

import (
	"fmt"
	"strings"

	"github.com/docker/docker/api/types"
)

// RefusePodman returns an error if the engine at host is Podman, with key as the setting that chooses the host.
// Podman serves Docker's API, but closes a container's input when an attach ends, and writes
// some images' ids in another form, so that an image in use would be pruned.
func RefusePodman(version types.Version, host, key string) error {
	for _, component := range version.Components {
		if strings.HasPrefix(component.Name, "Podman") {
			return fmt.Errorf("the engine at %s is Podman %s, which PitCrew does not support: install Docker Engine, and set %s or DOCKER_HOST to it",
				host, component.Version, key)
		}
	}
	return nil
}
