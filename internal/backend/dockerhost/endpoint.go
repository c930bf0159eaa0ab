// Package dockerhost has what the Docker and Swarm backends share. It finds an engine and
// its registries' logins as the docker command does, labels workers and reads their logs.
package dockerhost

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/docker/cli/cli/config"
	dockercontext "github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/docker/client"
)

// NewClient returns a client for an engine that it has not yet contacted, and the
// engine's address. An empty host means DOCKER_HOST, then the current context, then
// the default socket. Errors name key as the setting that chooses the host.
func NewClient(host, key string) (*client.Client, string, error) {
	var opts []client.Opt
	endpoint := dockercontext.Endpoint{}
	endpoint.Host = cmp.Or(host, os.Getenv(client.EnvOverrideHost))
	if strings.HasPrefix(endpoint.Host, "tcp://") {
		opts = append(opts, client.WithTLSClientConfigFromEnv())
	}
	if endpoint.Host == "" {
		var err error
		endpoint, err = currentContext(key)
		if err != nil {
			return nil, "", err
		}
	}

	unusable := func(err error) error {
		return fmt.Errorf("the Docker host %q is not usable: %w: set %s or DOCKER_HOST to an address such as unix:///var/run/docker.sock or ssh://me@host", endpoint.Host, err, key)
	}
	endpointOpts, err := endpoint.ClientOpts()
	if err != nil {
		return nil, "", unusable(err)
	}
	api, err := client.NewClientWithOpts(append(opts, endpointOpts...)...)
	if err != nil {
		return nil, "", unusable(err)
	}
	return api, endpoint.Host, nil
}

func currentContext(key string) (endpoint dockercontext.Endpoint, err error) {
	name := os.Getenv("DOCKER_CONTEXT")
	if name == "" {
		file, err := config.Load(configDir())
		if err != nil {
			return endpoint, fmt.Errorf("find the Docker context: %w: repair that file, or set %s", err, key)
		}
		name = file.CurrentContext
	}
	if name == "" || name == "default" {
		endpoint.Host = client.DefaultDockerHost
		return endpoint, nil
	}
	endpoint, err = loadContext(name)
	if err != nil {
		return endpoint, fmt.Errorf("load the Docker context %q: %w: choose another with `docker context use`, or set %s", name, err, key)
	}
	return endpoint, nil
}

func loadContext(name string) (dockercontext.Endpoint, error) {
	contexts := store.New(configDir()+"/contexts", store.NewConfig(nil,
		store.EndpointTypeGetter(dockercontext.DockerEndpoint, func() any { return &dockercontext.EndpointMeta{} })))
	metadata, err := contexts.GetMetadata(name)
	if err != nil {
		return dockercontext.Endpoint{}, err
	}
	meta, err := dockercontext.EndpointFromContext(metadata)
	if err != nil {
		return dockercontext.Endpoint{}, err
	}
	return dockercontext.WithTLSData(contexts, name, meta)
}

// CredentialDirs returns the folders that hold registry logins and an engine's TLS keys. One may be empty.
func CredentialDirs() []string {
	return []string{configDir(), os.Getenv(client.EnvOverrideCertPath)}
}

// configDir is Docker's own folder. config.Dir reads the variable only once in a process's life.
func configDir() string {
	if dir := os.Getenv(config.EnvOverrideConfigDir); dir != "" {
		return dir
	}
	return config.Dir()
}
