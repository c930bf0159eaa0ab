package cli

import (
	"fmt"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// shouldBuild reports whether init also prepares the first image.
func (c initCommand) shouldBuild(p Process) bool {
	if c.Build != nil {
		return *c.Build
	}
	return config.Backend(c.Backend) == config.OnDocker && isTerminal(p.Stdout) && isTerminal(p.Stderr)
}

// prepareFirstImage makes a new config's image, and says how that went. The
// config is valid either way, so a failure does not fail the command.
func (in *invocation) prepareFirstImage(path string, dirs config.Dirs) {
	ctx, stop := interruptible()
	defer stop()
	fmt.Fprintln(in.Stderr, "Preparing the workers' image. The first time takes a few minutes. Press Ctrl-C to do it later.")

	doc, err := config.Load(path, dirs)
	if err == nil {
		err = assemble.PrepareFirstImage(ctx, in.environment(), doc, in.progress())
	}
	switch {
	case err == nil:
		fmt.Fprint(in.Stderr, "The image is ready.\n\n")
	case ctx.Err() != nil:
		fmt.Fprint(in.Stderr, "\nStopped. The config is kept, and `pitcrew doctor` or `pitcrew run` will prepare the image.\n\n")
	default:
		fmt.Fprintln(in.Stderr, "The image is not ready:")
		writeLines(in.Stderr, "  ", redact.Lines(err))
		fmt.Fprint(in.Stderr, "The config is kept. Once that is fixed, `pitcrew doctor` or `pitcrew run` will prepare the image.\n\n")
	}
}
