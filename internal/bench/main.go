// Command bench reproduces the figures of docs/performance.md. It runs the
// pitcrew binary on this host's Docker engine, against a simulated GitHub.
//
//	go run ./internal/bench [-runs N] [-pitcrew FILE] [scenario...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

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
		fmt.Fprintf(progress, "Usage: go run ./internal/bench [flags] [%s]...\n", strings.Join(names(size.scenarios()), "|"))
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *runs < 1 {
		return fmt.Errorf("-runs is %d: use 1 or more", *runs)
	}
	chosen, err := choose(size.scenarios(), flags.Args())
	if err != nil {
		return err
	}

	h, err := newHost(ctx, *binary)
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
		for i := range *runs {
			fmt.Fprintf(progress, "%s: run %d of %d\n", s.name, i+1, *runs)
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
