package assemble

import (
	"cmp"
	"fmt"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// dockerOptions returns the options that a profile's keys stand for, with the files that they name read.
func (a assembler) dockerOptions(key string, p config.Profile) docker.Options {
	d := p.Docker
	at := key + ".docker."
	options := docker.Options{
		Host: a.env.dockerHost(d.Host), Platform: d.Platform, PIDs: d.PIDs,
		ShmSize: int64(d.ShmSize), RunnerDir: d.RunnerDir, Network: d.Network, FirewallImage: d.FirewallImage,
		Build:     docker.Build{Dockerfile: string(p.Build.Dockerfile), Context: string(p.Build.Context)},
		BuildArgs: mapOf(p.Build.Args),
		Packages:  p.Packages,
		MirrorDir: a.mirrorDir(p),

		Env: a.workerEnv(key, p.Env), Verify: p.Verify, RootCAs: []byte(a.settingsFile(at+"ca_file", d.CAFile)),
		Proxy: docker.Proxy{HTTP: a.workerSecret(at+"proxy.http", d.Proxy.HTTP), HTTPS: a.workerSecret(at+"proxy.https", d.Proxy.HTTPS), NoProxy: d.Proxy.NoProxy},

		Devices: d.Devices, DevicePool: d.DevicePool, GPUs: d.GPUs, GroupAdd: d.GroupAdd, CapAdd: d.CapAdd,
		Ulimits: mapOf(d.Ulimits), DNS: d.DNS, ExtraHosts: mapOf(d.ExtraHosts), Runtime: d.Runtime,

		DockerInJobs: p.DockerInJobs,
		Sidecar: docker.Sidecar{
			Image: d.Sidecar.Image, Cache: int64(d.Sidecar.Cache),
			Resources: d.Sidecar.Resources.Limits(), Privileged: d.Sidecar.Privileged,
			DaemonJSON: cmp.Or(d.Sidecar.DaemonJSON.Text, a.settingsFile(at+"sidecar.daemon_json", d.Sidecar.DaemonJSON.File)),
		},
	}
	for _, c := range p.Caches {
		options.Caches = append(options.Caches, docker.Cache{Name: c.Name, Path: c.Value.Path, MaxSize: int64(c.Value.MaxSize)})
	}
	for _, m := range d.Mounts {
		if m.Source != "" { // it was not refused
			// Only mounts need Private, so other backends keep their identity when it changes.
			options.Private = a.private.paths
			options.Mounts = append(options.Mounts, docker.Mount{Source: string(m.Source), Target: m.Target})
		}
	}
	for _, t := range d.Tmpfs {
		options.Tmpfs = append(options.Tmpfs, docker.Tmpfs{Path: t.Path, Size: int64(t.Size)})
	}
	for _, opt := range d.SecurityOpt {
		if opt.File() == "" {
			options.SecurityOpt = append(options.SecurityOpt, string(opt))
		} else if text := a.settingsFile(at+"security_opt", opt.File()); text != "" {
			options.SecurityOpt = append(options.SecurityOpt, "seccomp="+text)
		}
	}
	return options
}

func mapOf[T ~string](table []config.Entry[T]) map[string]string {
	all := map[string]string{}
	for _, e := range table {
		all[e.Name] = string(e.Value)
	}
	return all
}

// PrivilegeWarnings warns of each profile whose jobs can take over the engine's host.
func (s Setup) PrivilegeWarnings() (warnings []string) {
	for _, p := range s.Doc.Profiles {
		if p.Value.Docker.Sidecar.Privileged {
			warnings = append(warnings, fmt.Sprintf("profile %s has docker.sidecar.privileged: any of its jobs can become root on the engine's host, "+
				"and read other jobs' secrets and PitCrew's credentials there. Serve only trusted code, or remove that key to get a rootless daemon", p.Name))
		}
	}
	return warnings
}
