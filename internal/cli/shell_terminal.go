package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/pitcrew/pitcrew/backend"
)

// rawTerminal puts the terminal in raw mode, so that every key reaches a worker, until restore is called.
// It returns a nil terminal, and changes nothing, unless both standard input and output are one.
func (p Process) rawTerminal() (_ *backend.Terminal, restore func(), err error) {
	if !isTerminal(p.Stdin) || !isTerminal(p.Stdout) {
		return nil, func() {}, nil
	}
	fd := int(p.Stdin.(*os.File).Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return nil, nil, fmt.Errorf("put the terminal in raw mode: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	resized := watchSize(ctx, fd)
	restore = func() {
		stop()
		_ = term.Restore(fd, before) // the terminal may have been closed
	}
	return &backend.Terminal{Type: cmp.Or(p.Getenv("TERM"), "xterm"), Size: sizeOf(fd), Resized: resized}, restore, nil
}

// watchSize gives a terminal's size at each change, until ctx ends.
func watchSize(ctx context.Context, fd int) <-chan backend.TerminalSize {
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH)
	sizes := make(chan backend.TerminalSize)
	go func() {
		defer signal.Stop(changes)
		for ctx.Err() == nil {
			select {
			case <-changes:
				select {
				case sizes <- sizeOf(fd):
				case <-ctx.Done():
				}
			case <-ctx.Done():
			}
		}
	}()
	return sizes
}

// sizeOf returns 80 by 24 for a terminal that does not know its size.
func sizeOf(fd int) backend.TerminalSize {
	columns, rows, err := term.GetSize(fd)
	if err != nil || rows == 0 || columns == 0 {
		return backend.TerminalSize{Rows: 24, Columns: 80}
	}
	return backend.TerminalSize{Rows: rows, Columns: columns}
}
