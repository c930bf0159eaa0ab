package cli

import (
	"fmt"
	"runtime"

	"github.com/pitcrew/pitcrew/internal/cli/release"
)

type versionCommand struct{}

func (versionCommand) Run(in *invocation) error {
	_, err := fmt.Fprintf(in.Stdout, "pitcrew %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

func version() string { return release.Version() }
