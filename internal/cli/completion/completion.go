// Package completion gives a kong program shell completion. A shell's script
// holds no grammar: it asks the program at each Tab, so it cannot go out of date.
package completion

import (
	"embed"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed script.*
var scripts embed.FS

// Commands is for embedding in a program's grammar.
type Commands struct {
	Completion scriptCommand `cmd:"" help:"Print a completion script for bash, zsh or fish."`
	Complete   answerCommand `cmd:"" name:"__complete" hidden:""`
}

type scriptCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"'bash', 'zsh' or 'fish'."`
}

func (scriptCommand) Help() string {
	return `Load its output from the shell's start-up file: with source <(...) in bash, the same after compinit in zsh, or ... | source in fish.`
}

func (c scriptCommand) Run(line *kong.Context) error {
	script, err := scripts.ReadFile("script." + c.Shell)
	if err != nil {
		return err
	}
	name := line.Model.Name
	_, err = strings.NewReplacer("PROGRAM", name, "FUNCTION", "_"+strings.ReplaceAll(name, "-", "_")).WriteString(line.Stdout, string(script))
	return err
}

// answerCommand is what the scripts call. Scripts outlive upgrades, so its output is kept for good:
// a line with the offer's kind, and then for each word a line with the word, a tab and its help.
type answerCommand struct {
	// Words follow the program's name. The last is the one being typed, and may be empty.
	Words []string `arg:""`
}

func (c answerCommand) Run(line *kong.Context) error {
	found := offerFor(line.Model.Node, c.Words)
	var text strings.Builder
	fmt.Fprintln(&text, found.kind)
	for _, w := range found.words {
		summary, _, _ := strings.Cut(w.help, ". ")
		fmt.Fprintf(&text, "%s\t%s\n", w.text, strings.TrimSuffix(summary, "."))
	}
	_, err := io.WriteString(line.Stdout, text.String())
	return err
}
