package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/cli/doctor"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

type doctorCommand struct {
	configFlag
	Labels    []string `sep:"none" placeholder:"A,B" help:"Only show which profile would take this 'runs-on'. Needs no network."`
	TokenFile string   `key:"github.token_file" placeholder:"FILE" help:"A file that holds the token. Overrides the config file."`
	NoWorker  bool     `help:"Do not pull or build images, or start a worker."`
	JSON      bool     `help:"Print JSON."`
}

func (doctorCommand) Help() string {
	return `Run it as the manager's user, with the manager's config and credentials. It starts one worker of each Docker profile to see what jobs will find there, and first pulls or builds the image if needed. It is safe while a manager runs. The exit status is 1 if it finds a fault.

Examples:

	pitcrew doctor
	pitcrew doctor --no-worker
	pitcrew doctor --config /etc/pitcrew.yml --json
	pitcrew doctor --token-file ~/.config/pitcrew/token
	pitcrew doctor --labels '[self-hosted, linux, gpu]'`
}

// A doctorResult is what doctor prints as JSON.
type doctorResult struct {
	// Healthy reports that no finding is a fault.
	Healthy  bool             `json:"healthy"`
	Findings []doctor.Finding `json:"findings"`
}

func (c doctorCommand) Run(in *invocation) error {
	checked, notes, err := in.checkConfig(c.configFlag)
	if err != nil {
		return err
	}
	var findings []doctor.Finding
	if c.Labels == nil {
		findings, err = c.runChecks(in, checked)
	} else {
		writeLines(in.Stderr, "note: ", notes)
		findings, err = c.matchLabels(checked)
	}
	if err != nil {
		return err
	}
	for i, f := range findings {
		findings[i].Detail = redact.Secrets(f.Detail)
		findings[i].Remedy = redact.Secrets(f.Remedy)
	}
	healthy := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Verdict == doctor.Fault })
	if c.JSON {
		err = writeJSON(in.Stdout, doctorResult{healthy, findings})
	} else {
		_, err = io.WriteString(in.Stdout, doctorReport(findings, c.Labels == nil, in.useColour(in.Stdout)))
	}
	if err == nil && !healthy {
		return program.Exit(program.ExitFailure)
	}
	return err
}

func (c doctorCommand) matchLabels(checked assemble.Setup) ([]doctor.Finding, error) {
	labels, err := doctor.ParseLabels(strings.Join(c.Labels, "\n"))
	if err != nil {
		return nil, program.Misusef("--labels %w", err)
	}
	return doctor.MatchLabels(labels, runson.Specs(checked.Config)), nil
}

func (c doctorCommand) runChecks(in *invocation, checked assemble.Setup) ([]doctor.Finding, error) {
	parts := assemble.NewParts(in.environment(), checked)
	defer parts.Close()
	subject := doctor.NewSetup(in.environment(), parts)
	subject.NoWorker = c.NoWorker
	subject.Progress = in.progress()

	// From here on there may be something to clean up.
	ctx, stop := interruptible()
	defer stop()
	findings := doctor.Run(ctx, subject)
	if ctx.Err() != nil {
		return nil, errors.New("interrupted")
	}
	return findings, nil
}
