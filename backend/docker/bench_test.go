package docker_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// BenchmarkChurn runs 40 jobs of 200 ms, eight at a time, and removes their
// containers: through the backend, and with the fewest calls that could do it.
func BenchmarkChurn(b *testing.B) {
	job := ": " + strings.Repeat("x", 4096) + "; echo hello; sleep 0.2"
	f := newFixture(b, docker.Options{}, standin.Options{})
	template, ctx := f.request(profile.Spec{}), b.Context()

	churn := func(name string, run, remove func(name string) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var jobs, removals errgroup.Group
				jobs.SetLimit(8)
				for range 40 {
					jobs.Go(func() error {
						name := uniqueName()
						defer removals.Go(func() error { return remove(name) })
						return run(name)
					})
				}
				require.NoError(b, errors.Join(jobs.Wait(), removals.Wait()))
			}
		})
	}

	churn("bare", func(name string) error {
		config := &container.Config{Image: f.image, Cmd: []string{"/home/runner/run.sh"}, Env: []string{"ACTIONS_RUNNER_INPUT_JITCONFIG=" + job}}
		if _, err := f.api.ContainerCreate(ctx, config, &container.HostConfig{NetworkMode: "none"}, nil, nil, name); err != nil {
			return err
		}
		if err := f.api.ContainerStart(ctx, name, container.StartOptions{}); err != nil {
			return err
		}
		exited, failed := f.api.ContainerWait(ctx, name, container.WaitConditionNotRunning)
		select {
		case <-exited:
			return nil
		case err := <-failed:
			return err
		}
	}, func(name string) error { return f.api.ContainerRemove(ctx, name, container.RemoveOptions{Force: true}) })

	churn("backend", func(name string) error {
		req := template
		req.Name = name
		if err := f.Prepare(ctx, req); err != nil {
			return err
		}
		if err := f.Launch(ctx, req, profile.NewSecret(job)); err != nil {
			return err
		}
		var reader errgroup.Group
		reader.Go(func() (err error) {
			for _, last := range f.Backend.Output(ctx, backend.OutputRequest{Name: name}) {
				err = last
			}
			return err
		})
		_, err := f.Wait(ctx, name)
		return errors.Join(err, reader.Wait())
	}, func(name string) error { return f.Destroy(ctx, name) })
}
