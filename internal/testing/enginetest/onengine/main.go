// Onengine runs a command on a private, current Docker engine with the containerd
// image store. The command shares the engine's network and gets its DOCKER_HOST,
// and the engines that its tests start are of the same kind.
//
//	go build -o /tmp/onengine ./internal/testing/enginetest/onengine
//	go test -exec /tmp/onengine ./backend/docker ./backend/swarm
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "onengine:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	if len(args) == 0 {
		return errors.New("name a command to run")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := debiantest.Find(debiantest.Engine)
	if err != nil {
		return err
	}
	engine, err := dockerd.New(ctx, dockerd.Options{Root: root, ContainerdStore: true, Bridge: true, OnDisk: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()

	cmd := engine.NetworkCommand(args[0], args[1:]...)
	cmd.Env = append(cmd.Env, enginetest.CurrentVariable+"=true")
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) }) // it may have exited
	return cmd.Wait()
}
