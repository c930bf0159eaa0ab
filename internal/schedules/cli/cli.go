// Package cli is the pitcrew-schedules command. Each operation is one call of
// the public package schedules; this package reads arguments and lays out results.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/lmittmann/tint"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/completion"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/release"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// Process is the streams and the environment that the command runs with.
type Process program.Process

type grammar struct {
	globalFlags

	List      listCommand      `cmd:"" help:"List the schedules of a repository or an organization."`
	Status    statusCommand    `cmd:"" help:"Show which schedules are late, dropped, failing or disabled."`
	Pause     pauseCommand     `cmd:"" help:"Disable a scheduled workflow."`
	Resume    resumeCommand    `cmd:"" help:"Enable a scheduled workflow again."`
	Fire      fireCommand      `cmd:"" help:"Run a scheduled workflow now."`
	CancelRun cancelRunCommand `cmd:"" help:"Cancel a run."`
	Rerun     rerunCommand     `cmd:"" help:"Start a finished run again."`
	Create    createCommand    `cmd:"" help:"Open a pull request that adds a scheduled workflow."`
	Edit      editCommand      `cmd:"" help:"Open a pull request that changes a cron or metadata."`
	Delete    deleteCommand    `cmd:"" help:"Open a pull request that deletes a scheduled workflow."`
	Lint      lintCommand      `cmd:"" help:"Check workflow files. Needs no network or token."`
	Sweep     sweepCommand     `cmd:"" help:"Disable expired schedules, and open an issue for each that has a problem."`
	MCP       mcpCommand       `cmd:"" name:"mcp" help:"Serve these commands to an agent, over the Model Context Protocol."`
	Demo      demoCommand      `cmd:"" help:"See the commands work, with no account or network."`
	Version   versionCommand   `cmd:"" help:"Print the version."`
	completion.Commands
}

type globalFlags struct {
	JSON    bool          `help:"Print JSON."`
	Timeout time.Duration `placeholder:"TIME" help:"Give up after this long, such as 10m. Default: never."`
}

const description = `Manage GitHub's scheduled workflows.

Examples:

	pitcrew-schedules demo
	pitcrew-schedules list acme
	pitcrew-schedules status acme/app
	pitcrew-schedules fire nightly --repo acme/app --wait
	pitcrew-schedules lint .github/workflows`

// An invocation is what a command has to work with.
type invocation struct {
	Process
	globalFlags
	line        *kong.Context
	out, errOut screen
	logger      *slog.Logger
}

// Model returns the commands with their flags and help, for the manual.
func Model() *kong.Application { return newParser(&grammar{}, io.Discard, io.Discard).Model }

// Main runs a command line, less the program's name, and returns the exit status.
func Main(ctx context.Context, args []string, process Process) int {
	in := &invocation{Process: process, out: screen{process.Stdout, process.inActions()}, errOut: screen{process.Stderr, process.inActions()}}
	in.logger = slog.New(tint.NewTextHandler(in.errOut, &tint.Options{TimeFormat: time.TimeOnly, NoColor: true}))
	return in.report(in.run(ctx, args))
}

func newParser(given *grammar, stdout, stderr io.Writer) *kong.Kong {
	return kong.Must(given, kong.Name("pitcrew-schedules"), kong.Description(description), kong.Writers(stdout, stderr), program.HelpLayout())
}

func (in *invocation) run(ctx context.Context, args []string) (err error) {
	var given grammar
	var helped bool
	if in.line, helped, err = program.Parse(newParser(&given, in.Stdout, in.errOut), args); helped {
		return nil
	} else if err != nil {
		if strings.HasPrefix(err.Error(), "unexpected argument") {
			err = fmt.Errorf("%w: put quotes around a value that has spaces, such as '17 3 * * *'", err)
		}
		return program.Misusef("%w\n%s", err, program.SeeHelp("pitcrew-schedules", in.line, args))
	}
	if in.globalFlags = given.globalFlags; in.Timeout < 0 {
		return program.Misusef("--timeout is negative: give a time such as 10m")
	} else if in.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, in.Timeout, fmt.Errorf("--timeout %s has passed", span(in.Timeout)))
		defer cancel()
	}
	in.line.BindTo(ctx, (*context.Context)(nil))
	if err = in.line.Run(in); err != nil && ctx.Err() != nil {
		return errors.New(strings.ReplaceAll(err.Error(), ctx.Err().Error(), context.Cause(ctx).Error()))
	}
	return err
}

// given reports whether a flag is on the command line, whatever its value.
func (in *invocation) given(name string) bool {
	for _, step := range in.line.Path {
		if step.Flag != nil && step.Flag.Name == name {
			return true
		}
	}
	return false
}

// report prints an error, and returns the exit status for it.
func (in *invocation) report(err error) int {
	if errors.Is(err, schedules.ErrInvalid) {
		err = program.Misuse(err)
	}
	status, unsaid := program.Outcome(err)
	if unsaid {
		fmt.Fprintln(in.errOut, strings.TrimSpace(redact.Secrets(err.Error())))
	}
	return status
}

type versionCommand struct{}

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() build {
	return build{release.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (versionCommand) Run(in *invocation) error {
	return show(in, thisBuild(), func(p *page, b build) { p.linef("pitcrew-schedules %s %s %s", b.Version, b.Go, b.Platform) })
}
