// Package cli is the pitcrew command. It reads flags and prints. The serving is done by
// package daemon, and the subpackages hold the logic of the larger commands, such as doctor.
//
// COMMAND.go has a command's flags, its help and its Run method. COMMAND_report.go formats
// its output. To add a command, add such a file and a field in [commands].
package cli

import (
	"fmt"
	"log/slog"

	"github.com/alecthomas/kong"

	"github.com/pitcrew/pitcrew/internal/cli/completion"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// Process is the streams and the environment that the command runs with.
type Process program.Process

// commands is the grammar of the command line.
type commands struct {
	logFlags

	Init      initCommand      `cmd:"" help:"Write a config for this machine."`
	Run       runCommand       `cmd:"" help:"Serve jobs until stopped."`
	Validate  validateCommand  `cmd:"" help:"Check a config. Needs no network, token or engine."`
	Doctor    doctorCommand    `cmd:"" help:"Check each thing that leaves jobs queued, and say how to fix it."`
	Status    statusCommand    `cmd:"" help:"Show what a running manager is doing, and why jobs wait."`
	Console   consoleCommand   `cmd:"" help:"Open the console in a browser, signed in."`
	Explain   explainCommand   `cmd:"" help:"Say what waiting jobs need, who holds it, and what will free it."`
	Jobs      jobsCommand      `cmd:"" help:"List the jobs in history."`
	Job       jobCommand       `cmd:"" help:"Show one job: how long it waited and why, and what ended it."`
	Logs      logsCommand      `cmd:"" help:"Print a worker's output, also after it is gone."`
	Mirror    mirrorCommand    `cmd:"" help:"Show or empty this host's copy of the caches and actions that jobs download."`
	Caches    cachesCommand    `cmd:"" help:"List or remove the folders that are kept between workers."`
	Schedule  scheduleCommand  `cmd:"" help:"Draw the coming week of warm workers, and what they cost."`
	Calibrate calibrateCommand `cmd:"" help:"Propose resources and a budget from what jobs really used."`
	Replay    replayCommand    `cmd:"" help:"Run the recorded jobs under another config, on a virtual clock."`
	Reload    reloadCommand    `cmd:"" help:"Have a running manager apply its changed config."`
	Pause     pauseCommand     `cmd:"" help:"Take no new jobs, also after a restart."`
	Resume    resumeCommand    `cmd:"" help:"Take jobs again."`
	Drain     drainCommand     `cmd:"" help:"Pause everything, to empty the host."`
	Remove    removeCommand    `cmd:"" help:"Remove one worker."`
	Teardown  teardownCommand  `cmd:"" help:"Remove this installation's workers, scale sets and images."`
	Admission admissionCommand `cmd:"" help:"Look after a budget that processes share."`
	Service   serviceCommand   `cmd:"" help:"Print a systemd unit or a launchd job."`
	Schema    schemaCommand    `cmd:"" help:"Print the config's JSON Schema, for editors."`
	Demo      demoCommand      `cmd:"" help:"See it work, with no account, network or Docker."`
	Version   versionCommand   `cmd:"" help:"Print the version."`
	completion.Commands

	DemoRunner demoRunnerCommand `cmd:"" hidden:""`
}

const description = `Turn this machine into a pool of single-use GitHub Actions runners.

Examples:

	pitcrew demo
	GITHUB_TOKEN=... pitcrew run --url https://github.com/acme/app
	pitcrew run --config pitcrew.yml
	pitcrew status`

// An invocation is passed to every command's Run method.
type invocation struct {
	Process
	line     *kong.Context
	logger   *slog.Logger
	jsonLogs bool
}

func newParser(grammar *commands, process Process) *kong.Kong {
	return kong.Must(grammar,
		kong.Name("pitcrew"), kong.Description(description), kong.Writers(process.Stdout, process.Stderr), program.HelpLayout(),
		kong.Vars{"default_max": fmt.Sprint(config.DefaultMax), "default_listen": assemble.DefaultListen},
	)
}

// Main runs a command line, without the program's name, and returns the exit status.
func Main(args []string, process Process) int {
	var grammar commands
	line, helped, err := program.Parse(newParser(&grammar, process), args)
	in := &invocation{Process: process, line: line}
	switch {
	case helped:
		return 0
	case err != nil:
		return in.fail(program.Misusef("%w\nsee `pitcrew --help`", err))
	}
	in.logger = grammar.logger(in.Process)
	in.jsonLogs = grammar.LogFormat == "json"
	if err := line.Run(in); err != nil {
		return in.fail(err)
	}
	return 0
}

// fail reports an error, a line for each fault, and returns the exit status.
func (in *invocation) fail(err error) int {
	if assemble.IsInvalid(err) {
		err = program.Misuse(err)
	}
	status, needsPrinting := program.Outcome(err)
	if !needsPrinting {
		return status
	}
	for _, line := range redact.Lines(err) {
		if in.jsonLogs {
			in.logger.Error("cannot continue", "detail", line)
		} else {
			fmt.Fprintln(in.Stderr, inert.Flat(line))
		}
	}
	return status
}
