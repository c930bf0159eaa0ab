package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

const (
	runnerPath  = "/bin/standin-runner"
	runScript   = "/home/runner/run.sh"
	jitVariable = "ACTIONS_RUNNER_INPUT_JITCONFIG"
)

// label marks this process's image. Containers inherit it, and so do the images that pitcrew derives.
var label = "pitcrew.bench=" + rand.Text()

// buildImage makes an image whose runner is this program. An empty engine means the machine's.
func buildImage(ctx context.Context, engine string) (*standin.Image, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program, which the workers run: %w", err)
	}
	// An import that is cut short may still leave an image, whose tag nobody would know.
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return standin.Build(ctx, standin.Options{
		Programs:  map[string]string{runnerPath: self},
		RunScript: "#!/bin/sh\nexec " + runnerPath + "\n",
		Host:      engine,
		Changes:   []string{"LABEL " + label},
	})
}

func isRunner() bool { return os.Args[0] == runnerPath }

func runRunner() (exitCode int) {
	return githubtest.RunRunner(context.Background(), nil, os.Getenv(jitVariable), os.Stdout)
}
