package dockerd

import (
	"context"
	"fmt"
	"os"
)

// Import makes an image out of a root file system's tar file. Changes are Dockerfile instructions, such as "USER runner".
func (e *Engine) Import(tarFile, tag string, changes ...string) error {
	args := []string{"import"}
	for _, change := range changes {
		args = append(args, "--change", change)
	}
	archive, err := os.Open(tarFile)
	if err != nil {
		return err
	}
	defer archive.Close()
	cmd := e.Command("docker", append(args, "-", tag)...)
	cmd.Stdin = archive
	return run(cmd)
}

// Push sends an image to the registry that its tag names.
func (e *Engine) Push(tag string) error { return run(e.Command("docker", "push", tag)) }

const registryConfig = `version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: %q}, delete: {enabled: true}}
http: {addr: %q}
`

// StartRegistry runs the docker-registry of [Options.Root] until Close, with no TLS and no login.
// The engine trusts an address on loopback, such as 127.0.0.1:5000. Another needs --insecure-registry.
func (e *Engine) StartRegistry(ctx context.Context, address string) error {
	dir, err := os.MkdirTemp(e.dir, "registry")
	if err != nil {
		return err
	}
	config := dir + "/config.yml"
	if err := os.WriteFile(config, fmt.Appendf(nil, registryConfig, dir+"/data", address), 0o600); err != nil {
		return err
	}
	cmd := e.Command("docker-registry", "serve", config)
	cmd.Env = append(cmd.Env, "OTEL_TRACES_EXPORTER=none")
	_, err = serve(ctx, cmd, dir+"/log", func(ctx context.Context) error {
		conn, err := e.DialContext(ctx, "tcp4", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return fmt.Errorf("start the registry: %w", err)
	}
	return nil
}
