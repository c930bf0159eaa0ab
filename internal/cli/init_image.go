package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/stall"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// builds reports whether init goes on to make the first image.
func (c initCommand) builds(p Process) bool {
	if c.Build != nil {
		return *c.Build
	}
	return config.Backend(c.Backend) == config.OnDocker && isTerminal(p.Stdout) && isTerminal(p.Stderr)
}

// offerFirstImage makes a new config's image, and says how that went. The
// config is sound either way, so a failure is not the command's.
func (in *invocation) offerFirstImage(path string, dirs config.Dirs) {
	ctx, stop := interruptible()
	defer stop()
	fmt.Fprintln(in.Stderr, "Preparing the workers' image. The first time takes a few minutes; Ctrl-C leaves it for later.")

	err := in.resolveFirstImage(ctx, path, dirs)
	switch {
	case err == nil:
		fmt.Fprint(in.Stderr, "The image is ready.\n\n")
	case ctx.Err() != nil:
		fmt.Fprint(in.Stderr, "\nStopped. The config is kept, and `pitcrew doctor` or `pitcrew run` will prepare the image.\n\n")
	default:
		fmt.Fprintln(in.Stderr, "The image is not ready:")
		writeLines(in.Stderr, "  ", lines(err))
		fmt.Fprint(in.Stderr, "The config is kept. Once that is fixed, `pitcrew doctor` or `pitcrew run` will prepare the image.\n\n")
	}
}

// resolveFirstImage pulls and builds as the config's manager would, and under
// its owner. That manager then finds the image, and removes it in time.
func (in *invocation) resolveFirstImage(ctx context.Context, path string, dirs config.Dirs) error {
	doc, err := config.Load(path, dirs)
	if err != nil {
		return err
	}
	if len(doc.Profiles) == 0 {
		return errors.New("the config has no profile")
	}
	stateDir, err := in.stateDir(doc.StateDir)
	if err != nil {
		return fmt.Errorf("state_dir %w", err)
	}
	owner, err := statedir.Owner(stateDir, doc.Instance)
	if err != nil {
		return err
	}

	a := assembler{keyring: newKeyring(in.Process), doc: doc, conns: newConnections()}
	defer a.conns.close()
	first := doc.Profiles[0]
	engine := a.backend(first.Name, first.Value)
	if err := doc.Err(); err != nil {
		return err
	}
	show := in.progress()
	_, err = stall.Resolve(ctx, engine, backend.ResolveRequest{
		Owner: owner, Spec: first.Value.Profile(first.Name).Spec().WithDefaults(),
		Progress: func(line string) { show(first.Name, line) },
	})
	return err
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
