package demo

import (
	"context"
	"fmt"
	"os"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

const (
	runnerCommand = "demo-runner"
	jitVariable   = "ACTIONS_RUNNER_INPUT_JITCONFIG"
)

// Runner is the whole of a worker's process: it takes one job from the
// simulator that issued the JIT config in ACTIONS_RUNNER_INPUT_JITCONFIG.
func Runner(ctx context.Context) (exitCode int) {
	jitConfig := os.Getenv(jitVariable)
	if jitConfig == "" {
		fmt.Fprintln(os.Stderr, runnerCommand+" is a worker of the demo, and has no "+jitVariable+": run pitcrew demo")
		return 2
	}
	// If the demo is killed first, a runner would try to connect for ever.
	ctx, cancel := context.WithTimeout(ctx, 2*stepTimeout)
	defer cancel()
	return githubtest.RunRunner(ctx, nil, jitConfig, os.Stdout)
}
