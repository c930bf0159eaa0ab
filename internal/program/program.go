// Package program is what the module's commands have in common: their streams,
// the way they read a command line, and their exit statuses.
package program

import (
	"io"
	"net/http"
	"slices"

	"github.com/alecthomas/kong"
)

// Process is the streams and the environment that a command runs with.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(name string) string
	// HTTPClient carries the calls to GitHub. Nil means the library's own.
	HTTPClient *http.Client
}

// Parse reads a command line, less the program's name. No words, or a first word
// of help, ask for help. Once that is printed, there is nothing more to do.
func Parse(parser *kong.Kong, args []string) (line *kong.Context, helped bool, err error) {
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	parser.Exit = func(int) { helped = true }
	line, err = parser.Parse(args)
	if helped {
		return nil, true, nil
	}
	return line, false, err
}

// HelpLayout lays out every command's --help alike.
func HelpLayout() kong.Option {
	return kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100})
}
