package cli

import (
	"fmt"
	"runtime"

	"github.com/pitcrew/pitcrew/internal/daemon/release"
)

type versionCommand struct{}

func (versionCommand) Run(in *invocation) error {
	_, err := fmt.Fprintf(in.Stdout, "pitcrew %s %s %s/%s\n", release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
