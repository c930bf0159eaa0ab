package dockerhost

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/docker/docker/client"
)

// Explain wraps an error from the client of the engine at host. If the engine was not
// reached it names the remedy, with key as the setting that chooses the host.
func Explain(host, key, action string, err error) error {
	switch {
	case !client.IsErrConnectionFailed(err):
		return fmt.Errorf("%s: %w", action, err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("this user has no permission to open the Docker socket at %s: add the user to the docker group and log in again, or set %s to a rootless engine", host, key)
	case errors.Unwrap(errors.Unwrap(err)) == nil: // the client's text has no cause to add
		return fmt.Errorf("no Docker engine answers at %s: start Docker, or set %s or DOCKER_HOST to where it runs", host, key)
	default:
		return fmt.Errorf("no Docker engine answers at %s (%w): start Docker, or set %s or DOCKER_HOST to where it runs", host, err, key)
	}
}
