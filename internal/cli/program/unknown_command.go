package program

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

// unknownCommand describes a word that stands where a command should. It returns nil for any other error.
// kong calls such a word an unexpected argument, and suggests commands that are not near it.
func unknownCommand(err error, args []string) error {
	refusal, ok := errors.AsType[*kong.ParseError](err)
	if !ok || refusal.Context == nil {
		return nil
	}
	word, ok := strings.CutPrefix(err.Error(), "unexpected argument ")
	if !ok {
		return nil
	}
	word, _, _ = strings.Cut(word, ", did you mean ")

	commands := commandsOf(lastTyped(refusal.Context, args))
	if commands == nil || slices.Contains(commands, word) {
		return nil
	}
	if nearest := spelling.Nearest(word, commands); nearest != "" {
		return fmt.Errorf("unknown command %q: did you mean %q?", word, nearest)
	}
	return fmt.Errorf("unknown command %q", word)
}

// lastTyped returns the last command that the arguments name, or else the program itself.
func lastTyped(line *kong.Context, args []string) *kong.Node {
	node := line.Selected()
	if node == nil {
		return line.Model.Node
	}
	if node == node.Parent.DefaultCmd && !slices.Contains(args, node.Name) {
		return node.Parent
	}
	return node
}

// commandsOf lists the commands that help shows under a node.
func commandsOf(node *kong.Node) (names []string) {
	for _, child := range node.Children {
		if !child.Hidden {
			names = append(names, child.Name)
		}
	}
	return names
}
