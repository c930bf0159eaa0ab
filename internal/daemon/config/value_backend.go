package config

import (
	"fmt"
	"strings"
)

// Backend is the name of a kind of backend. Empty means [OnDocker].
type Backend string

// The backends.
const (
	OnDocker Backend = "docker"
	OnTart   Backend = "tart"
	OnSwarm  Backend = "swarm"
)

func (b *Backend) parse(text string, _ Dirs) error {
	kind := Backend(strings.ToLower(text))
	if kind != OnDocker && kind != OnTart && kind != OnSwarm {
		return fmt.Errorf("is %s, which is not a backend: use docker, swarm or tart", quote(text))
	}
	*b = kind
	return nil
}
