package fakerunner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	pullAttempts    = 3
	pullRetry       = time.Second
	firstHealthWait = 2 * time.Second
	lastHealthWait  = 32 * time.Second
)

// docker runs the docker command, and returns its standard output, which the log gets too.
func (r *jobRun) docker(ctx context.Context, log io.Writer, args ...string) (string, error) {
	fmt.Fprintln(log, "##[command]docker", strings.Join(args, " "))
	var stdout, stderr bytes.Buffer
	err := r.runProcess(ctx, process{args: append([]string{"docker"}, args...), dir: r.folders.workspace, stdout: &stdout, stderr: &stderr})
	fmt.Fprint(log, stdout.String(), stderr.String())
	if err != nil {
		return "", fmt.Errorf("docker %s: %w", args[0], err)
	}
	return strings.TrimSpace(stdout.String()), nil
}

// refuseNesting is the real runner's test of /proc/1/cgroup, which only cgroup v1 can fail.
func refuseNesting(cgroups string) error {
	if strings.Contains(strings.ToLower(cgroups), ":/docker/") {
		return errors.New("Container feature is not supported when runner is already running inside container.") //nolint:revive,staticcheck // the real runner's words
	}
	return nil
}

// startContainers is the step "Initialize containers".
func (r *jobRun) startContainers(ctx context.Context, log *stepLog) error {
	cgroups, err := os.ReadFile("/proc/1/cgroup")
	if err != nil {
		return fmt.Errorf("containers need a Linux runner: %w", err)
	}
	if err := refuseNesting(string(cgroups)); err != nil {
		return err
	}
	if err := os.MkdirAll(r.folders.home, 0o777); err != nil {
		return err
	}
	var containers []*container
	if r.job.Container != nil {
		containers = append(containers, &container{Container: *r.job.Container})
	}
	for _, name := range slices.Sorted(maps.Keys(r.job.Services)) {
		containers = append(containers, &container{Container: r.job.Services[name], service: name})
	}
	label := randomName()[:6]
	network := "github_network_" + randomName()
	for _, args := range [][]string{
		{"version", "--format", "'{{.Server.APIVersion}}'"},
		{"version", "--format", "'{{.Client.APIVersion}}'"},
		{"ps", "--all", "--quiet", "--no-trunc", "--filter", "label=" + label},
		{"network", "prune", "--force", "--filter", "label=" + label},
		{"network", "create", "--label", label, network},
	} {
		if _, err := r.docker(ctx, log, args...); err != nil {
			return err
		}
	}
	r.cleanUp = append(r.cleanUp, task{name: "Stop containers", always: true, run: func(ctx context.Context, log *stepLog) error {
		r.stopContainers(ctx, containers, network, log)
		return nil
	}})
	for _, c := range containers {
		if err := r.startContainer(ctx, c, c.createArgs(label, network, r.folders), log); err != nil {
			return err
		}
	}
	for _, c := range containers {
		if c.service == "" {
			r.container = c
		} else if err := r.awaitHealth(ctx, c, log); err != nil {
			return err
		}
	}
	return nil
}

func (r *jobRun) startContainer(ctx context.Context, c *container, create []string, log io.Writer) error {
	err := r.pull(ctx, c.Image, log)
	if err != nil {
		return err
	}
	c.id, err = r.docker(ctx, log, create...)
	if err != nil {
		return err
	}
	if _, err := r.docker(ctx, log, "start", c.id); err != nil {
		return err
	}
	running, _ := r.docker(ctx, log, "ps", "--all", "--filter", "id="+c.id, "--filter", "status=running", "--no-trunc", "--format", "{{.ID}} {{.Status}}")
	if running == "" {
		fmt.Fprintf(log, "##[warning]Docker container %s is not in running state.\n", c.id)
	}
	if c.service != "" {
		_, err := r.docker(ctx, log, "port", c.id)
		return err
	}
	env, err := r.docker(ctx, log, "inspect", "--format", "{{range .Config.Env}}{{println .}}{{end}}", c.id)
	for entry := range strings.SplitSeq(env, "\n") {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			c.path = path
		}
	}
	return err
}

// pull asks the registry even for an image that the daemon has, as the real runner does.
func (r *jobRun) pull(ctx context.Context, image string, log io.Writer) error {
	for attempt := 1; ; attempt++ {
		_, err := r.docker(ctx, log, "pull", image)
		if err == nil || attempt == pullAttempts || !timing.Sleep(ctx, pullRetry) {
			return err
		}
	}
}

func (r *jobRun) awaitHealth(ctx context.Context, c *container, log io.Writer) error {
	for wait := firstHealthWait; ; wait = min(2*wait, lastHealthWait) {
		health, err := r.docker(ctx, log, "inspect", "--format={{if .Config.Healthcheck}}{{print .State.Health.Status}}{{end}}", c.id)
		switch {
		case err != nil:
			return err
		case health == "" || health == "healthy":
			fmt.Fprintf(log, "%s service is healthy.\n", c.service)
			return nil
		case health != "starting":
			return fmt.Errorf("the service %s is %s", c.service, health)
		}
		fmt.Fprintf(log, "%s service is starting, waiting %.0f seconds before checking again.\n", c.service, wait.Seconds())
		if !timing.Sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

// isAlpine reports whether a container needs the node that is built for musl.
func (r *jobRun) isAlpine(ctx context.Context, c *container) bool {
	ids, err := r.docker(ctx, io.Discard, "exec", c.id, "sh", "-c", "cat /etc/*release | grep ^ID")
	return err == nil && strings.Contains(strings.ToLower(ids), "alpine")
}

// stopContainers is the step "Stop containers", in which a failure is only a warning.
func (r *jobRun) stopContainers(ctx context.Context, containers []*container, network string, log io.Writer) {
	var calls [][]string
	for _, c := range containers {
		if c.id == "" {
			continue
		}
		if c.service != "" {
			calls = append(calls, []string{"logs", "--details", c.id})
		}
		calls = append(calls, []string{"rm", "--force", c.id})
	}
	for _, args := range append(calls, []string{"network", "rm", network}) {
		if _, err := r.docker(ctx, log, args...); err != nil {
			fmt.Fprintf(log, "##[warning]%v\n", err)
		}
	}
}
