package backend

import (
	"context"
	"io"
)

// A ShellOpener is a Backend that can run an operator's command in a worker.
// A manager never asks: this is for `pitcrew shell`.
type ShellOpener interface {
	// LaunchWithoutRunner is called in place of Launch. It runs the prerun hook of a
	// prepared worker, which then starts no runner, and waits until it is destroyed.
	LaunchWithoutRunner(ctx context.Context, req Request) error
	// OpenShell runs a command in a launched worker, as the runner's user and in the runner's folder, and
	// returns its exit status. The command does not get the JIT config. OpenShell returns ErrNotFound if the
	// worker does not exist. The end of ctx ends the call, and may leave the command running.
	OpenShell(ctx context.Context, req ShellRequest) (status int, err error)
}

// ShellRequest describes a command to run in a worker.
type ShellRequest struct {
	// Name is the worker's.
	Name string
	// Command is a program and its arguments. Empty means the worker's own shell.
	Command []string
	// Stdin may be nil. A read of it may outlast the call.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal is set if Stdin and Stdout are one. The caller has put it in raw mode.
	// The command then gets a terminal too, and all its output goes to Stdout.
	Terminal *Terminal
}

// A Terminal is the operator's.
type Terminal struct {
	// Type is the value for TERM, such as xterm-256color.
	Type string
	// Size is its size at the start.
	Size TerminalSize
	// Resized gives each new size. It may be nil, and is never closed.
	Resized <-chan TerminalSize
}

// TerminalSize is in characters.
type TerminalSize struct{ Rows, Columns int }
