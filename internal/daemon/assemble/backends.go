package assemble

import (
	"cmp"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

func (a assembler) backend(name string, p config.Profile) backend.Backend {
	if own, ok := a.env.Extensions.Backends[string(p.Backend)]; ok {
		return own
	}
	switch key := config.ProfileKey(name); p.Backend {
	case config.OnTart:
		return a.tart(key, p)
	case config.OnSwarm:
		return a.swarm(key, p)
	default:
		return a.docker(key, p)
	}
}

// placeholderHost stands in for an engine that is never contacted.
const placeholderHost = "unix:///var/run/docker.sock"

// checkContainer refuses an image and limits that no engine would take.
func (a assembler) checkContainer(key string, p config.Profile, defaultImage string) {
	if _, err := dockerhost.ParseImage(cmp.Or(p.Image, defaultImage), defaultImage); err != nil {
		a.doc.AddError(key+".image", err)
	}
	a.doc.AddError(key, dockerhost.CheckLimits(p.Resources.Limits()))
}

func (a assembler) docker(key string, p config.Profile) backend.Backend {
	options := a.dockerOptions(key, p)
	if a.offline {
		options.Host = cmp.Or(p.Docker.Host, placeholderHost)
	}
	a.checkContainer(key, p, docker.DefaultImage)
	if p.DockerInJobs {
		a.doc.AddError(key, dockerhost.CheckSplit(p.Resources.Limits(), options.Sidecar.Resources))
	}
	if _, err := a.conns.engine(options.Host); err != nil {
		a.doc.Refuse(key+".docker.host", "is not a usable Docker host: "+err.Error())
		options.Host = placeholderHost
	}
	b, err := a.conns.docker(options)
	if err != nil {
		a.doc.AddError(key, err)
		return new(docker.Backend)
	}
	return b
}

func (a assembler) swarm(key string, p config.Profile) backend.Backend {
	options := swarm.Options{
		Host: a.env.dockerHost(p.Swarm.Host), Constraints: p.Swarm.Constraints,
		RunnerDir: p.Swarm.RunnerDir, Network: p.Swarm.Network, Env: a.workerEnv(key, p.Env),
	}
	if a.offline {
		options.Host = cmp.Or(p.Swarm.Host, placeholderHost)
	}
	a.checkContainer(key, p, swarm.DefaultImage)
	if _, err := a.conns.cluster(options.Host); err != nil {
		a.doc.Refuse(key+".swarm.host", "is not a usable Docker host: "+err.Error())
		options.Host = placeholderHost
	}
	b, err := a.conns.swarm(options)
	if err != nil {
		a.doc.AddError(key, err)
		return new(swarm.Backend)
	}
	return b
}

func (a assembler) tart(key string, p config.Profile) backend.Backend {
	at := a.env.LocationOf(p)
	options := tart.Options{
		Path: at.TartPath, Home: at.TartHome, Disk: int64(p.Tart.Disk),
		RunnerDir: p.Tart.RunnerDir, Softnet: p.Tart.Softnet, Env: a.workerEnv(key, p.Env),
	}
	for _, share := range p.Tart.Shares {
		// Only shares need Private, so other backends keep their identity when it changes.
		options.Private = a.private.paths
		options.Shares = append(options.Shares, string(share))
	}
	if a.offline {
		options.Home = cmp.Or(options.Home, "/")
	}
	b, err := a.conns.tart(options)
	if err != nil {
		a.doc.AddError(key, err)
		return new(tart.Backend)
	}
	return b
}

// guardRegistryLogin refuses the Tart profiles of a repository's file while Tart
// would offer the host's login to whichever registry their image names.
func (a assembler) guardRegistryLogin(fetched config.Named[config.Profile]) {
	if a.env.Getenv("TART_REGISTRY_PASSWORD") == "" || a.env.Getenv("TART_REGISTRY_HOSTNAME") != "" {
		return
	}
	for _, p := range fetched {
		if p.Value.Backend == config.OnTart {
			a.doc.Refuse(config.ProfileKey(p.Name)+".image",
				"comes from a repository, and Tart would send TART_REGISTRY_PASSWORD to any registry that it names: set TART_REGISTRY_HOSTNAME too")
		}
	}
}
