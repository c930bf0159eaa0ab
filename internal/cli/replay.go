package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

type replayCommand struct {
	configFlag
	Since string `default:"7d" placeholder:"TIME" help:"Replay the jobs since this time. Default: 7d."`
	JSON  bool   `help:"Print JSON."`
}

func (replayCommand) Help() string {
	return `Compares how the recorded jobs would have run under a config with how they did run: waits, warm starts, idle hours and their cost. It reads the history in that config's state_dir, changes nothing, and needs no manager, token, network or engine.

Examples:

	cp pitcrew.yml trial.yml    # then raise a profile's hot by one
	pitcrew replay --config trial.yml
	pitcrew replay --config trial.yml --since 30d --json`
}

// A replayResult is what replay prints.
type replayResult struct {
	replay.Report
	Assumptions []string `json:"assumptions"`
}

func (c replayCommand) Run(in *invocation) error {
	since, err := parseTimeFlag("--since", c.Since, time.Now())
	if err != nil {
		return program.Misuse(err)
	}
	checked, notes, err := in.checkConfig(c.configFlag)
	if err != nil {
		return err
	}
	reader, err := history.OpenReader(checked.StateDir)
	if errors.Is(err, history.ErrNoHistory) {
		return fmt.Errorf("there is no history in %s: `pitcrew run` writes it, unless its config has `history: off`. If the manager uses another folder, give this config that state_dir", checked.StateDir)
	} else if err != nil {
		return err
	}
	defer reader.Close()

	report, err := replay.Run(context.Background(), reader, checked.Config, since)
	if errors.Is(err, replay.ErrNoJobs) {
		return fmt.Errorf("no recorded job has started since %s: give an earlier --since, or see what there is with `pitcrew jobs`", formatTime(since))
	} else if err != nil {
		return err
	}
	prices := map[string]float64{}
	for _, p := range checked.Doc.Profiles {
		prices[p.Name] = float64(p.Value.HourlyCost)
	}
	report.Price(prices)

	result := replayResult{report, append(replayAssumptions(report, checked.Config), notes...)}
	if c.JSON {
		return writeJSON(in.Stdout, result)
	}
	_, err = io.WriteString(in.Stdout, result.text())
	return err
}
