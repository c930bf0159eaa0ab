package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pitcrew/pitcrew/internal/testing/bench/workflow"
)

const command = "github.com/pitcrew/pitcrew/cmd/pitcrew"

// workflows are the benchmarks that run only if they are named.
var workflows = map[string]func(context.Context, workflow.Options) error{
	"workflow":   workflow.Run,
	"second-run": workflow.SecondRun,
	"start":      workflow.Start,
}

func main() {
	if isRunner() {
		os.Exit(runRunner())
	}
	// Ctrl-C also ends the reader of a pipe, and the clean-up must outlive that.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:], fullSize, os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, size size, out, progress io.Writer) (err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(progress)
	runs := flags.Int("runs", 3, "how many times to run each scenario")
	binary := flags.String("pitcrew", "", "the `file` to measure (default: a build of this checkout)")
	flags.Usage = func() {
		fmt.Fprintf(progress, "Usage: go run ./internal/testing/bench [flags] [workflow|second-run|start|%s]...\n", strings.Join(names(size.scenarios()), "|"))
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *runs < 1 {
		return fmt.Errorf("-runs is %d: use 1 or more", *runs)
	}
	named := slices.DeleteFunc(slices.Clone(flags.Args()), func(name string) bool { return workflows[name] != nil })
	chosen, err := choose(size.scenarios(), named)
	if err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "pitcrew-build-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	pitcrew, err := findOrBuild(ctx, *binary, dir)
	if err != nil {
		return err
	}
	for _, name := range flags.Args() {
		if workflows[name] == nil {
			continue
		}
		if err := workflows[name](ctx, workflow.Options{Binary: pitcrew, Runs: *runs, Out: out}); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if flags.NArg() > 0 && len(named) == 0 {
		return nil
	}
	return runScenarios(ctx, pitcrew, chosen, *runs, out, progress)
}

// findOrBuild returns the absolute path of binary, or if that is empty builds the command in dir, as a release is built.
func findOrBuild(ctx context.Context, binary, dir string) (string, error) {
	if binary != "" {
		found, err := exec.LookPath(binary)
		if err != nil {
			return "", err
		}
		return filepath.Abs(found)
	}
	binary = filepath.Join(dir, "pitcrew")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, command)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOTMPDIR="+dir)
	output, err := build.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build pitcrew: %w\n%s", cmp.Or(context.Cause(ctx), err), output)
	}
	return binary, nil
}

func runScenarios(ctx context.Context, binary string, chosen []scenario, runs int, out, progress io.Writer) (err error) {
	h, err := newHost(ctx, binary)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.close(ctx)) }()
	hardware, err := h.describe(ctx)
	if err != nil {
		return err
	}
	var rows []row
	for _, s := range chosen {
		var results [][]figure
		for i := range runs {
			fmt.Fprintf(progress, "%s: run %d of %d\n", s.name, i+1, runs)
			figures, err := s.run(ctx, h)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			results = append(results, figures)
		}
		rows = append(rows, summarize(s.name, results)...)
	}
	fmt.Fprintf(out, "\n%s\n\n", hardware)
	return printTable(out, rows)
}
