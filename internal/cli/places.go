package cli

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

const (
	placesFile    = "backends.json"
	placesVersion = 1
)

// A place is a Docker engine, a swarm or a Tart home: all that it takes to find workers again.
type place struct {
	Kind config.Backend `json:"kind"`
	// DockerHost is empty for the engine that the docker command would use.
	DockerHost string `json:"docker_host,omitempty"`
	TartHome   string `json:"tart_home,omitempty"`
	TartPath   string `json:"tart_path,omitempty"`
}

func (p place) String() string {
	if p.Kind == config.OnTart {
		return "the Tart home " + p.TartHome
	}
	if p.Kind == config.OnSwarm {
		return "the swarm at " + cmp.Or(p.DockerHost, "the default address")
	}
	return "the Docker engine at " + cmp.Or(p.DockerHost, "the default address")
}

// is reports whether two places hold the same workers.
func (p place) is(other place) bool {
	other.TartPath = p.TartPath
	return p == other
}

// public returns the place without the password that DOCKER_HOST may hold.
func (p place) public() place {
	if address, err := url.Parse(p.DockerHost); err == nil && address.User != nil {
		address.User = url.User(address.User.Username())
		p.DockerHost = address.String()
	}
	return p
}

func (p place) open(conns *connections) (backend.Backend, error) {
	if p.Kind == config.OnTart {
		return conns.tart(tart.Options{Path: p.TartPath, Home: p.TartHome})
	}
	if p.Kind == config.OnSwarm {
		return conns.cluster(p.DockerHost)
	}
	return conns.engine(p.DockerHost)
}

// union returns each place once, as the first list that has it gives it.
func union(lists ...[]place) (all []place) {
	for _, p := range slices.Concat(lists...) {
		if !slices.ContainsFunc(all, p.is) {
			all = append(all, p)
		}
	}
	return all
}

type storedPlaces struct {
	format
	Places []place `json:"backends"`
}

func readPlaces(stateDir string) ([]place, error) {
	stored, err := readStored[storedPlaces](filepath.Join(stateDir, placesFile), placesVersion)
	return stored.Places, err
}

// savePlaces leaves a file of a newer format alone, as nothing else may tell where its workers are.
func savePlaces(stateDir string, places []place) error {
	if _, err := readPlaces(stateDir); errors.Is(err, errNewer) {
		return err
	}
	return writeStored(filepath.Join(stateDir, placesFile), storedPlaces{format{placesVersion}, places})
}
