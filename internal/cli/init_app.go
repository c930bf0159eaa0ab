package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/cli/starter"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/github/newapp"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
)

const defaultKeyDir = "~/.config/pitcrew"

const (
	localInstructions = `Create the App in your browser. If it does not open, go to:

  %s

If the browser cannot get back here from GitHub, paste the address of the last page that it shows.
`
	remoteInstructions = `Create the App in a browser. On this machine, go to:

  %s

On any other machine, paste this whole link into the browser's address bar, and press the button:

%s

At the end, GitHub sends that browser to a page on 127.0.0.1 that does not load.
Copy that page's address, paste it here and press Enter.
`
)

// writeWithApp creates an App, writes the config for it, and waits until the App is installed.
func (c initCommand) writeWithApp(in *invocation, file firstFile, answers *bufio.Scanner) error {
	options, err := c.appOptions(in, file)
	if err != nil {
		return err
	}
	// Nothing is created on GitHub for a config that cannot be written.
	if err := textfile.CheckFolder(filepath.Dir(file.path)); err != nil {
		return unwritableError(err)
	}
	ctx, stop := interruptible()
	defer stop()
	flow, err := newapp.Start(ctx, options)
	if err != nil {
		return err
	}
	defer flow.Close()
	in.showFirstLink(flow)
	app, err := flow.Create(ctx, linesOf(ctx, answers))
	if err != nil {
		return err
	}

	file.content.App = starter.App{ClientID: app.ClientID, KeyFile: app.KeyFile}
	if err := file.create(); err != nil {
		return fmt.Errorf("%w\nThe App is created, and its key is saved. Install it at %s, and write this under github in a config:\n  app: %s", err, app.InstallURL, file.content.App)
	}
	fmt.Fprintf(in.Stdout, "\nCreated the App %s. Its key is in %s, which only you can read.\n", app.Name, inert.Flat(app.KeyFile))
	file.announce(in)
	fmt.Fprintf(in.Stderr, "Now install the App. %s\n\n  %s\n\nWaiting for you to install it. Press Ctrl-C to do it later.\n", options.Target.InstallChoice(), inert.Flat(app.InstallURL))
	if err := flow.AwaitInstallation(ctx, app); err != nil {
		return err
	}
	fmt.Fprintf(in.Stdout, "The App is installed, and may manage the runners of %s.\n\n", options.Target)
	return nil
}

func (c initCommand) appOptions(in *invocation, file firstFile) (newapp.Options, error) {
	target, err := newapp.ParseTarget(string(file.content.URL))
	if err != nil {
		return newapp.Options{}, program.Misusef("--app cannot be used: %w", err)
	}
	keyDir, err := config.ParsePath(cmp.Or(c.KeyDir, defaultKeyDir), file.dirs)
	if err != nil {
		return newapp.Options{}, program.Misusef("--key-dir %w", err)
	}
	return newapp.Options{
		Target: target, KeyDir: string(keyDir), HTTPClient: in.HTTPClient, RootCAs: file.rootCAs,
		Report: func(err error) { writeLines(in.Stderr, "warning: ", redact.Lines(err)) },
	}, nil
}

// showFirstLink opens the flow's first page on a desktop, and otherwise says how to reach it from another machine.
func (in *invocation) showFirstLink(flow *newapp.Flow) {
	if opener := desktopOpener(runtime.GOOS, in.Getenv); opener != "" && startOpener(opener, flow.Link()) == nil {
		fmt.Fprintf(in.Stderr, localInstructions, flow.Link())
		return
	}
	fmt.Fprintf(in.Stderr, remoteInstructions, flow.Link(), flow.PortableLink())
}

// linesOf sends the lines of an input until ctx ends. The channel stays open at the end of the input.
func linesOf(ctx context.Context, input *bufio.Scanner) <-chan string {
	lines := make(chan string)
	go func() {
		for input.Scan() {
			select {
			case lines <- input.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}
