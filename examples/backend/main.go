// Backend serves a repository's jobs with a [backend.Backend] of its own, whose
// workers are processes on this machine.
//
//	GITHUB_TOKEN=… go run ./examples/backend https://github.com/OWNER/REPO RUNNER_FOLDER
//
// RUNNER_FOLDER is an unpacked release of GitHub's runner, which each worker copies.
//
// It isolates nothing. A job runs as this program's user, with no limit on CPUs
// or memory. It can read this program's token and the other workers' files,
// reach the local network, change the runner for later jobs, and leave a daemon
// behind. Use it only for workflows that you would run in your own shell.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends a drain
	if err := serve(ctx, flag.Arg(0), flag.Arg(1), os.Getenv("GITHUB_TOKEN")); err != nil {
		slog.Error(err.Error())
		os.Exit(1)
	}
}

func serve(ctx context.Context, url, runnerFolder, token string) error {
	if url == "" || runnerFolder == "" || token == "" {
		return errors.New("usage: GITHUB_TOKEN=… backend https://github.com/OWNER/REPO RUNNER_FOLDER")
	}
	scope, err := github.NewScope(github.Options{URL: url, Token: profile.NewSecret(token)})
	if err != nil {
		return err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	dir := filepath.Join(home, ".local", "state", "pitcrew-processes")

	spec := profile.Spec{Name: "bare-metal", Image: runnerFolder, Allow: []string{"everything"}}
	manager, err := pitcrew.New(pitcrew.Config{
		Pools: []pitcrew.Pool{{
			Profile: profile.Fixed(spec, profile.Capacity{Max: 2}),
			Backend: &processes{dir: filepath.Join(dir, "workers")},
			Scope:   scope,
		}},
		StateDir: dir,
		Logger:   slog.Default(),
	})
	if err != nil {
		return err
	}
	return manager.Run(ctx)
}
