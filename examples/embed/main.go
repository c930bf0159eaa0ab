// Embed serves a repository's jobs on the local Docker engine, with a fresh
// container for each. Ctrl-C lets running jobs finish.
//
//	GITHUB_TOKEN=… go run ./examples/embed https://github.com/OWNER/REPO [IMAGE]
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
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

func main() {
	flag.Parse()
	if err := serve(flag.Arg(0), flag.Arg(1), os.Getenv("GITHUB_TOKEN")); err != nil {
		slog.Error(err.Error())
		os.Exit(1)
	}
}

func serve(url, image, token string) error {
	if url == "" || token == "" {
		return errors.New("usage: GITHUB_TOKEN=… embed https://github.com/OWNER/REPO [IMAGE]")
	}
	scope, err := github.NewScope(github.Options{URL: url, Token: profile.NewSecret(token)})
	if err != nil {
		return err
	}
	engine, err := docker.New(docker.Options{})
	if err != nil {
		return err
	}
	defer engine.Close()
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}

	// A workflow asks for these workers with "runs-on: embedded" or "runs-on: [self-hosted, linux]".
	spec := profile.Spec{Name: "embedded", Labels: []string{"self-hosted", "linux"}, Image: image}
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: profile.Fixed(spec, profile.Capacity{Max: 4}), Backend: engine, Scope: scope}},
		StateDir: filepath.Join(home, ".local", "state", "pitcrew-embed"),
		Logger:   slog.Default(),
	})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends a drain
	return manager.Run(ctx)
}
