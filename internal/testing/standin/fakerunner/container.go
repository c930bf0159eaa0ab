package fakerunner

import (
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"strings"
)

const dockerSocket = "/var/run/docker.sock"

// A container is a service, or the job's own.
type container struct {
	Container
	// service is its name on the job's network. It is empty for the job's own.
	service string
	id      string
	// path is the PATH of its image.
	path string
}

func randomName() string { return strings.ToLower(rand.Text()) }

// createArgs returns the arguments of docker that create the container.
func (c *container) createArgs(label, network string, f folders) []string {
	isJob := c.service == ""
	args := []string{"create", "--name", randomName(), "--label", label}
	if isJob {
		args = append(args, "--workdir", f.inContainer(f.workspace), "--network", network)
	} else {
		args = append(args, "--network", network, "--network-alias", c.service)
	}
	for _, port := range c.Ports {
		args = append(args, "-p", port)
	}
	args = append(args, c.Options...)

	env := proxyEnv()
	env["CI"] = "true"
	maps.Copy(env, c.Env)
	env["GITHUB_ACTIONS"] = "true"
	volumes := c.Volumes
	if isJob {
		env["HOME"] = f.inContainer(f.home)
		volumes = slices.Concat([]string{dockerSocket + ":" + dockerSocket}, c.Volumes, f.volumes())
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		args = append(args, "-e", name+"="+env[name])
	}
	for _, volume := range volumes {
		args = append(args, "-v", volume)
	}
	if isJob {
		return append(args, "--entrypoint", "tail", c.Image, "-f", "/dev/null")
	}
	return append(args, c.Image)
}

// proxyEnv returns the runner's proxy settings, which it hands to containers in both cases.
func proxyEnv() map[string]string {
	env := map[string]string{}
	for _, lower := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		upper := strings.ToUpper(lower)
		for _, value := range []string{os.Getenv(upper), os.Getenv(lower)} {
			if value != "" {
				env[lower] = value
				env[upper] = value
			}
		}
	}
	return env
}

// exec returns the docker command that runs p in the container, with dirs at the front of its PATH.
// The values of variables are in its environment, and not among its arguments.
func (c *container) exec(p process, dirs []string, f folders) process {
	args := []string{"docker", "exec", "-i", "--workdir", f.inContainer(p.dir)}
	env := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		args = append(args, "-e", name)
		env[name] = f.inContainer(p.env[name])
	}
	if len(dirs) > 0 {
		args = append(args, "-e", "PATH="+strings.Join(append(slices.Clone(dirs), c.path), ":"))
	}
	args = append(args, c.id)
	for _, arg := range p.args {
		args = append(args, f.inContainer(arg))
	}
	return process{args: args, dir: f.work, env: env, stdout: p.stdout, stderr: p.stderr}
}

// volumes returns what a job's container has of the runner's folders.
func (f *folders) volumes() []string {
	var volumes []string
	for _, dir := range []string{f.work, f.externals, f.temp, f.actions, f.tools, f.home, f.workflow} {
		volume := dir + ":" + f.inContainer(dir)
		if dir == f.externals {
			volume += ":ro"
		}
		volumes = append(volumes, volume)
	}
	return volumes
}

// inContainer returns a path as a job's container sees it, and any other text as it is.
func (f *folders) inContainer(text string) string {
	for _, mount := range []struct{ source, target string }{
		{f.workflow, "/github/workflow"}, {f.home, "/github/home"}, {f.work, "/__w"}, {f.tools, "/__t"}, {f.externals, "/__e"},
	} {
		if text == mount.source || strings.HasPrefix(text, mount.source+"/") {
			return mount.target + strings.TrimPrefix(text, mount.source)
		}
	}
	return text
}
