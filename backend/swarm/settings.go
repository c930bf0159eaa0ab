package swarm

import (
	"errors"
	"fmt"
	"path"

	"github.com/pitcrew/pitcrew/internal/backend/workerenv"
	"github.com/pitcrew/pitcrew/internal/listlimit"
	"github.com/pitcrew/pitcrew/profile"
)

// workerSettings is the options that affect workers, checked and with their defaults.
type workerSettings struct {
	placement  placement
	runnerDirs []string
	network    string
	exports    profile.Secret // shell text
}

func settingsOf(opts Options) (workerSettings, error) {
	if err := listlimit.Check(map[string]int{"swarm.constraints": len(opts.Constraints), "env": len(opts.Env)}); err != nil {
		return workerSettings{}, err
	}
	placement, err := parsePlacement(opts.Constraints)
	problems := []error{err}
	s := workerSettings{placement: placement, runnerDirs: []string{"/home/runner", "/actions-runner"}, network: opts.Network}
	if opts.RunnerDir != "" {
		s.runnerDirs = []string{path.Clean(opts.RunnerDir)}
	}
	if !path.IsAbs(s.runnerDirs[0]) {
		problems = append(problems, fmt.Errorf("swarm.runner_dir is %q: use an absolute path in the image, such as /home/runner", opts.RunnerDir))
	}
	s.exports, err = workerenv.Exports(opts.Env)
	problems = append(problems, err)
	if size := len(s.exports.Reveal()); size > maxExports {
		problems = append(problems, fmt.Errorf("env has %d bytes in all: keep it under %d, to fit in a Swarm secret", size, maxExports))
	}
	return s, errors.Join(problems...)
}
