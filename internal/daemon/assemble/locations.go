package assemble

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/statefile"
)

const (
	locationsFile    = "backends.json"
	locationsVersion = 1
)

// A Location is a Docker engine, a swarm or a Tart home: all that it takes to find workers again.
type Location struct {
	Kind config.Backend `json:"kind"`
	// DockerHost is empty for the engine that the docker command would use. It holds no password.
	DockerHost string `json:"docker_host,omitempty"`
	TartHome   string `json:"tart_home,omitempty"`
	TartPath   string `json:"tart_path,omitempty"`
}

// LocationOf returns where a profile's workers run.
func (e Environment) LocationOf(keys config.Profile) Location {
	switch keys.Backend {
	case config.OnTart:
		return Location{Kind: config.OnTart, TartHome: e.tartHome(keys.Tart), TartPath: string(keys.Tart.Path)}
	case config.OnSwarm:
		return Location{Kind: config.OnSwarm, DockerHost: withoutPassword(e.dockerHost(keys.Swarm.Host))}
	default:
		return Location{Kind: config.OnDocker, DockerHost: withoutPassword(e.dockerHost(keys.Docker.Host))}
	}
}

func (e Environment) dockerHost(named string) string { return cmp.Or(named, e.Getenv("DOCKER_HOST")) }

func (e Environment) tartHome(keys config.Tart) string {
	home := cmp.Or(string(keys.Home), e.Getenv("TART_HOME"))
	if home == "" && e.Getenv("HOME") != "" {
		home = filepath.Join(e.Getenv("HOME"), ".tart")
	}
	if home == "" {
		return ""
	}
	if absolute, err := filepath.Abs(home); err == nil {
		return absolute
	}
	return home
}

func withoutPassword(host string) string {
	address, err := url.Parse(host)
	if err != nil || address.User == nil {
		return host
	}
	address.User = url.User(address.User.Username())
	return address.String()
}

func (l Location) String() string {
	switch l.Kind {
	case config.OnTart:
		return "the Tart home " + l.TartHome
	case config.OnSwarm:
		return "the swarm at " + cmp.Or(l.DockerHost, "the default address")
	default:
		return "the Docker engine at " + cmp.Or(l.DockerHost, "the default address")
	}
}

// Same reports whether two locations hold the same workers.
func (l Location) Same(other Location) bool {
	other.TartPath = l.TartPath
	return l == other
}

// Open returns a backend that can find and remove the location's workers.
func (l Location) Open(conns *Connections) (backend.Backend, error) {
	switch l.Kind {
	case config.OnTart:
		return conns.tart(tart.Options{Path: l.TartPath, Home: l.TartHome})
	case config.OnSwarm:
		return conns.cluster(l.DockerHost)
	default:
		return conns.engine(l.DockerHost)
	}
}

// MergeLocations returns each location once, as the first list that has it gives it.
func MergeLocations(lists ...[]Location) []Location {
	var all []Location
	for _, l := range slices.Concat(lists...) {
		if !slices.ContainsFunc(all, l.Same) {
			all = append(all, l)
		}
	}
	return all
}

type storedLocations struct {
	statefile.Format
	Locations []Location `json:"backends"`
}

// ReadLocations returns the locations that a state directory records.
func ReadLocations(stateDir string) ([]Location, error) {
	stored, err := statefile.Read[storedLocations](filepath.Join(stateDir, locationsFile), locationsVersion)
	return stored.Locations, err
}

// SaveLocations replaces the record. It leaves one of a newer format alone, as nothing else may tell where its workers are.
func SaveLocations(stateDir string, locations []Location) error {
	if _, err := ReadLocations(stateDir); errors.Is(err, statefile.ErrNewer) {
		return err
	}
	stored := storedLocations{statefile.Format{Version: locationsVersion}, locations}
	return statefile.Write(filepath.Join(stateDir, locationsFile), stored)
}
