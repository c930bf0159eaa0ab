package dockerhost

import (
	"github.com/docker/cli/cli/config"
	"github.com/docker/docker/api/types/registry"
)

// Login returns what `docker login` saved for a registry, as the engine wants it.
// It reads the file each time, so that a renewed login needs no restart.
func Login(domain string) (string, error) {
	if domain == "docker.io" {
		domain = "https://index.docker.io/v1/"
	}
	file, err := config.Load(configDir())
	if err != nil {
		return "", err
	}
	login, err := file.GetAuthConfig(domain)
	if err != nil {
		return "", err
	}
	return registry.EncodeAuthConfig(registry.AuthConfig(login))
}
