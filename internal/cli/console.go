package cli

import (
	"context"
	"fmt"
	"html"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/daemon/statefile"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/lifecycle/console"
)

const (
	signInFile = "sign-in.html"
	signInPage = `<!doctype html><meta charset="utf-8"><title>PitCrew</title>
<meta http-equiv="refresh" content="0; url=%[1]s"><a href="%[1]s">Open the console</a>
`
)

type consoleCommand struct {
	managerFlags
	Print bool `help:"Only print the sign-in link."`
}

func (consoleCommand) Help() string {
	return `The link signs one browser in for 30 days, and must be used within 10 minutes. On a desktop the console is opened too. From another machine, open a tunnel first: ssh -L 8484:127.0.0.1:8484 HOST.

Examples:

	pitcrew console
	pitcrew console --print --config /etc/pitcrew.yml`
}

func (c consoleCommand) Run(in *invocation) error {
	client, err := c.client(in)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	link, err := client.ConsoleLink(ctx)
	if err != nil {
		return err
	}
	advice := "Paste this link into a browser."
	if opener := desktopOpener(runtime.GOOS, in.Getenv); opener != "" && !c.Print {
		if err := openConsole(ctx, client, opener); err != nil {
			writeLines(in.Stderr, "warning: no browser was opened: ", redact.Lines(err))
		} else {
			advice = "Opening the console. If it does not appear, paste this link into a browser."
		}
	}
	fmt.Fprintf(in.Stderr, "%s It works once, for %.0f minutes.\n", advice, console.LinkLifetime.Minutes())
	_, err = fmt.Fprintln(in.Stdout, inert.Flat(link))
	return err
}

// desktopOpener returns the program that opens a file on the user's desktop, or "" if they are not at one.
func desktopOpener(system string, getenv func(name string) string) string {
	switch {
	case getenv("SSH_CONNECTION") != "":
		return ""
	case system == "darwin":
		return "open"
	case getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != "":
		return "xdg-open"
	}
	return ""
}

// openConsole hands a link to the browser in a private file, as every user of the host can read a command line.
func openConsole(ctx context.Context, client control.Client, opener string) error {
	link, err := client.ConsoleLink(ctx)
	if err != nil {
		return err
	}
	file := filepath.Join(client.StateDir, signInFile)
	page := fmt.Appendf(nil, signInPage, html.EscapeString(link))
	if err := statefile.WritePrivate(file, page); err != nil {
		return err
	}
	return startOpener(opener, file)
}

// startOpener opens a file or a link on the user's desktop, and does not wait.
func startOpener(opener, target string) error {
	// The opener may become the browser, which must outlive this command and its terminal.
	cmd := exec.Command(opener, target)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
