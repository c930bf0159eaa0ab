package cli

import (
	"cmp"
	"path/filepath"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/config"
)

// placeOf returns where a profile's workers run.
func (p Process) placeOf(keys config.Profile) place {
	if keys.Backend != config.OnTart {
		return place{Kind: config.OnDocker, DockerHost: cmp.Or(keys.Docker.Host, p.Getenv("DOCKER_HOST"))}
	}
	home := cmp.Or(string(keys.Tart.Home), p.Getenv("TART_HOME"))
	if user := p.Getenv("HOME"); home == "" && user != "" {
		home = filepath.Join(user, ".tart")
	}
	if whole, err := filepath.Abs(home); home != "" && err == nil {
		home = whole
	}
	return place{Kind: config.OnTart, TartHome: home, TartPath: string(keys.Tart.Path)}
}

func (a assembler) backend(name string, p config.Profile) backend.Backend {
	if p.Backend == config.OnTart {
		return a.tart(config.ProfileKey(name), p)
	}
	return a.docker(config.ProfileKey(name), p)
}

func (a assembler) docker(key string, p config.Profile) backend.Backend {
	options := docker.Options{
		Host: a.placeOf(p).DockerHost, Platform: p.Docker.Platform, PIDs: p.Docker.PIDs,
		ShmSize: int64(p.Docker.ShmSize), RunnerDir: p.Docker.RunnerDir, Network: p.Docker.Network,
		Build: docker.Build{Dockerfile: string(p.Build.Dockerfile), Context: string(p.Build.Context)},
	}
	const anyHost = "unix:///var/run/docker.sock"
	if a.offline {
		options.Host = cmp.Or(p.Docker.Host, anyHost)
	}
	if err := docker.CheckImage(cmp.Or(p.Image, docker.DefaultImage)); err != nil {
		a.doc.Blame(key+".image", err)
	}
	if _, err := a.conns.engine(options.Host); err != nil {
		a.doc.Refuse(key+".docker.host", "leads to no engine: "+err.Error())
		options.Host = anyHost
	}
	b, err := a.conns.backend(options)
	if err != nil {
		a.doc.Blame(key, err)
		return new(docker.Backend)
	}
	return b
}

func (a assembler) tart(key string, p config.Profile) backend.Backend {
	at := a.placeOf(p)
	options := tart.Options{Path: at.TartPath, Home: at.TartHome, Disk: int64(p.Tart.Disk), RunnerDir: p.Tart.RunnerDir, Softnet: p.Tart.Softnet}
	for _, share := range p.Tart.Shares {
		options.Shares = append(options.Shares, string(share))
	}
	if a.offline {
		options.Home = cmp.Or(options.Home, "/")
	}
	b, err := a.conns.tart(options)
	if err != nil {
		a.doc.Blame(key, err)
		return new(tart.Backend)
	}
	return b
}

// guardRegistryLogin refuses the Tart profiles of a repository's file while Tart
// would offer the host's login to whichever registry their image names.
func (a assembler) guardRegistryLogin(fetched config.Named[config.Profile]) {
	if a.Getenv("TART_REGISTRY_PASSWORD") == "" || a.Getenv("TART_REGISTRY_HOSTNAME") != "" {
		return
	}
	for _, p := range fetched {
		if p.Value.Backend == config.OnTart {
			a.doc.Refuse(config.ProfileKey(p.Name)+".image",
				"comes from a repository, and Tart would send TART_REGISTRY_PASSWORD to any registry that it names: set TART_REGISTRY_HOSTNAME too")
		}
	}
}
