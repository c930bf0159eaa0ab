// Command pitcrew serves GitHub Actions jobs on single-use runners.
package main

import (
	"os"
	_ "time/tzdata" // so that timezone works on a host with no zone files

	"github.com/pitcrew/pitcrew/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}
