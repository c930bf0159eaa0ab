// Package cli is the pitcrew command. It reads flags and prints. The serving is done by
// package daemon, and the subpackages hold the logic of the larger commands, such as doctor.
//
// COMMAND.go has a command's flags, its help and its Run method. COMMAND_report.go formats
// its output. To add a command, add such a file and a field in [commands].
// The help tags are also the manual: after changing one, run go generate ./internal/manual.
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
	Run       runCommand       `cmd:"" help:"Take jobs until stopped."`
	Validate  validateCommand  `cmd:"" help:"Check a config. Needs no network, token or Docker."`
	Doctor    doctorCommand    `cmd:"" help:"Find what keeps jobs from running, and say how to fix it."`
	Status    statusCommand    `cmd:"" help:"Show what the running manager is doing, and why jobs wait."`
	Console   consoleCommand   `cmd:"" help:"Open the console in a browser, signed in."`
	Explain   explainCommand   `cmd:"" help:"Show what waiting jobs need, who holds it, and what will free it."`
	Jobs      jobsCommand      `cmd:"" help:"List the jobs in history."`
	Job       jobCommand       `cmd:"" help:"Show one job: its steps, how long it waited, and what ended it."`
	Logs      logsCommand      `cmd:"" help:"Print a worker's output, even after the worker is gone."`
	Usage     usageCommand     `cmd:"" help:"Add up jobs and hours by repository, workflow or profile."`
	Shell     shellCommand     `cmd:"" help:"Open a shell in a fresh worker, a running one, or a failed job's kept files."`
	Mirror    mirrorCommand    `cmd:"" help:"Show or empty this host's copy of the caches and actions that jobs download."`
	Caches    cachesCommand    `cmd:"" help:"List or remove the folders that are kept between workers."`
	Schedule  scheduleCommand  `cmd:"" help:"Show the warm workers of the next seven days, and what they cost."`
	Calibrate calibrateCommand `cmd:"" help:"Suggest resources and a budget from what jobs used."`
	Replay    replayCommand    `cmd:"" help:"Simulate past jobs under another config."`
	Reload    reloadCommand    `cmd:"" help:"Apply the changed config to the running manager."`
	Pause     pauseCommand     `cmd:"" help:"Take no new jobs, even after a restart."`
	Resume    resumeCommand    `cmd:"" help:"Take jobs again."`
	Drain     drainCommand     `cmd:"" help:"Pause every profile, to empty the host."`
	Remove    removeCommand    `cmd:"" help:"Remove one worker."`
	Teardown  teardownCommand  `cmd:"" help:"Remove this installation's workers, scale sets and images."`
	Admission admissionCommand `cmd:"" help:"Manage a budget that several processes share."`
	Service   serviceCommand   `cmd:"" help:"Print a systemd unit or a launchd job."`
	Schema    schemaCommand    `cmd:"" help:"Print the config's JSON Schema, for editors."`
	Demo      demoCommand      `cmd:"" help:"See PitCrew work, with no account, network or Docker."`
	Version   versionCommand   `cmd:"" help:"Print the version."`
	completion.Commands

	DemoRunner   demoRunnerCommand   `cmd:"" hidden:""`
	ShellCleanup shellCleanupCommand `cmd:"" hidden:""`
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

// Model returns the commands with their flags and help, for the manual.
func Model() *kong.Application { return newParser(&commands{}, Process{}).Model }

// Main runs a command line, without the program's name, and returns the exit status.
func Main(args []string, process Process) int {
	var grammar commands
	line, helped, err := program.Parse(newParser(&grammar, process), args)
	in := &invocation{Process: process, line: line}
	switch {
	case helped:
		return 0
	case err != nil:
		return in.fail(program.Misusef("%w\n%s", err, program.SeeHelp("pitcrew", line, args)))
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
