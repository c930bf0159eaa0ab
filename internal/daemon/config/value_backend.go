package config

import "strings"

// Backend is the name of a kind of backend, in lower case. Empty means [OnDocker].
type Backend string

// PitCrew's own backends.
const (
	OnDocker Backend = "docker"
	OnTart   Backend = "tart"
	OnSwarm  Backend = "swarm"
)

// BuiltInBackends returns the names of PitCrew's own backends.
func BuiltInBackends() []Backend { return []Backend{OnDocker, OnSwarm, OnTart} }

// parse takes any name, as a program may add backends. checkBackendName refuses an unknown one.
func (b *Backend) parse(text string, _ Dirs) error { //nolint:unparam // it implements textParser
	*b = Backend(strings.ToLower(text))
	return nil
}
