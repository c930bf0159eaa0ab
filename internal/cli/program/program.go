// Package program is what the module's commands have in common: their streams,
// the way they read a command line, and their exit statuses.
package program

import (
	"io"
	"net/http"
)

// Process is the streams and the environment that a command runs with.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(name string) string
	// HTTPClient carries the calls to GitHub. Nil means the library's own.
	HTTPClient *http.Client
}
