package program

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// HelpLayout lays out every command's --help alike.
func HelpLayout() kong.Option {
	return kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100})
}

// Parse reads a command line, less the program's name. No words, or a first word
// of help, ask for help. Once that is printed, there is nothing more to do.
//
// It takes the steps of [kong.Kong.Parse] but for hooks and Validate. Those look methods
// up by name, for which the linker keeps every method in the program: 2 MiB of a manager's
// memory. So of the tags that constrain a line, only required, optional and an enum of one value count.
func Parse(parser *kong.Kong, args []string) (line *kong.Context, helped bool, err error) {
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	if line, err = kong.Trace(parser, args); err != nil {
		return nil, false, err
	} else if line.Error != nil {
		return nil, false, line.Error
	}
	if slices.ContainsFunc(line.Path, func(step *kong.Path) bool { return step.Flag == parser.Model.HelpFlag }) {
		return nil, true, line.PrintUsage(false)
	}
	if err := line.Reset(); err != nil {
		return nil, false, err
	}
	if _, err := line.Apply(); err != nil {
		return nil, false, err
	}
	return line, false, check(line)
}

// check refuses a line that lacks a command or a required value, or has a value that is not among its choices.
func check(line *kong.Context) error {
	var missing []string
	var last *kong.Node
	for _, step := range line.Path {
		if step.Node() == nil {
			continue
		}
		last = step.Node()
		for _, value := range last.Values() {
			if len(value.Tag.Xor)+len(value.Tag.And) > 0 {
				panic(value.Name + " has a constraint that only its command can check")
			}
			if value.Required && !value.Set {
				missing = append(missing, value.Summary())
			} else if choices, got := value.EnumSlice(), fmt.Sprint(value.Target); value.Enum != "" && !slices.Contains(choices, got) {
				return fmt.Errorf("%s is %q: use %s", value.ShortSummary(), got, oneOf(choices))
			}
		}
	}
	if missing != nil {
		return fmt.Errorf("missing %s", strings.Join(missing, ", "))
	}
	var commands []string
	for _, child := range last.Children {
		if !child.Hidden {
			commands = append(commands, child.Name)
		}
	}
	if commands != nil {
		return fmt.Errorf("missing a command: add %s", oneOf(commands))
	}
	return nil
}

// oneOf lists alternatives. An empty one stands for none.
func oneOf(words []string) string {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

// Selected returns the command that a line selects, if it is a T. Unlike
// [kong.Context.Run], it looks up no method by name.
func Selected[T any](line *kong.Context) (T, bool) {
	return reflect.TypeAssert[T](line.Selected().Target.Addr())
}
