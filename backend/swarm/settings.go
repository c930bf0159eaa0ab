package swarm

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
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
	placement, err := parsePlacement(opts.Constraints)
	problems := []error{err}
	s := workerSettings{placement: placement, runnerDirs: []string{"/home/runner", "/actions-runner"}, network: opts.Network}
	if opts.RunnerDir != "" {
		s.runnerDirs = []string{path.Clean(opts.RunnerDir)}
	}
	if !path.IsAbs(s.runnerDirs[0]) {
		problems = append(problems, fmt.Errorf("swarm.runner_dir is %q: use an absolute path in the image, such as /home/runner", opts.RunnerDir))
	}
	var exports strings.Builder
	for _, name := range slices.Sorted(maps.Keys(opts.Env)) {
		value := opts.Env[name].Reveal()
		problems = append(problems, dockerhost.CheckVariable(name, value))
		fmt.Fprintf(&exports, "export %s=%s\n", name, dockerhost.Quote(value))
	}
	if exports.Len() > maxExports {
		problems = append(problems, fmt.Errorf("env has %d bytes in all: keep it under %d, to fit in a Swarm secret", exports.Len(), maxExports))
	}
	s.exports = profile.NewSecret(exports.String())
	return s, errors.Join(problems...)
}
