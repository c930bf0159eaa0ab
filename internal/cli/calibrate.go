package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pitcrew/pitcrew/internal/cli/calibrate"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

type calibrateCommand struct {
	managerFlags
	Profile string `arg:"" optional:"" help:"Only this profile, and not the budget."`
	Since   string `placeholder:"TIME" help:"Only jobs since this time, such as 2h, 7d, 2026-03 or 2026-03-15."`
	JSON    bool   `help:"Print JSON."`
}

func (calibrateCommand) Help() string {
	return fmt.Sprintf(`Compares what each profile's jobs used with its limits, and prints a diff for the config. It changes no file. A suggestion needs %d measured jobs, and uses at most the profile's latest %d. It reads history, so it needs no manager, token or engine.

Examples:

	pitcrew calibrate
	pitcrew calibrate android --since 7d
	pitcrew calibrate > sizes.patch && patch pitcrew.yml sizes.patch`, calibrate.MinJobs, calibrate.MaxJobs)
}

// A calibration is what the command prints.
type calibration struct {
	calibrate.Report
	// Diff is empty if there are no changes to suggest.
	Diff string `json:"diff"`
	// hasConfig is false if the profiles are known only from history.
	hasConfig bool
}

func (c calibrateCommand) Run(in *invocation) error {
	since, err := parseTimeFlag("--since", c.Since, time.Now())
	if err != nil {
		return program.Misuse(err)
	}
	subject, file, err := c.loadConfig(in)
	if err != nil {
		return err
	}
	reader, err := c.history(in)
	if err != nil {
		return err
	}
	defer reader.Close()
	record, err := readUses(context.Background(), reader, since)
	if err != nil {
		return err
	}
	subject.Host = record.host
	if file == "" {
		subject.Profiles = record.profiles()
		subject.BudgetLocked = "this needs a config file: `pitcrew init` writes one"
	}
	subject.Only, err = c.selectedProfile(subject.Profiles)
	if err != nil {
		return err
	}

	var result calibration
	if file == "" {
		result.Report = record.Propose(subject)
	} else {
		result, err = calibrateFile(&record.Evidence, subject, file)
		if err != nil {
			return err
		}
	}
	if c.JSON {
		return writeJSON(in.Stdout, result)
	}
	_, err = io.WriteString(in.Stdout, result.text())
	return err
}

// selectedProfile returns the name of the profile that was asked for, in the config's spelling.
func (c calibrateCommand) selectedProfile(profiles []calibrate.Profile) (string, error) {
	var names []string
	for _, p := range profiles {
		names = append(names, p.Name)
		if strings.EqualFold(p.Name, c.Profile) {
			return p.Name, nil
		}
	}
	switch {
	case c.Profile == "":
		return "", nil
	case names == nil:
		return "", fmt.Errorf("no job of profile %.60q ended in that period: run some workflows, or give an earlier --since", c.Profile)
	}
	return "", program.Misusef("there is no profile %.60q: %s", c.Profile, spelling.Hint(c.Profile, names))
}

func calibrateFile(evidence *calibrate.Evidence, subject calibrate.Config, path string) (result calibration, _ error) {
	// The diff is of the bytes on disk, with any byte order mark.
	before, err := os.ReadFile(path)
	if err != nil {
		return result, fmt.Errorf("read the config: %w", err)
	}
	result.hasConfig = true
	var after []byte
	result.Report, after = evidence.Edit(subject, before)
	// A tab ends a name that may hold spaces. One line of context is the least that git takes, and quotes little of env.
	name := inert.Flat(filepath.Base(path)) + "\t"
	result.Diff, err = udiff.ToUnified("a/"+name, "b/"+name, string(before), udiff.Lines(string(before), string(after)), 1)
	return result, err
}
