package program

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// HelpLayout lays out every command's --help alike.
func HelpLayout() kong.Option {
	return kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100})
}

// Parse reads a command line, without the program's name. No arguments, or "help" as
// the first, ask for help. If helped is true, help was printed and there is nothing to run.
//
// It calls [kong.Kong.Parse], as [kong.Parse] does, but takes the arguments and returns
// the error. The caller masks secrets in the message, and chooses the exit status.
// After an error, line is what was understood, for [SeeHelp].
func Parse(parser *kong.Kong, args []string) (line *kong.Context, helped bool, err error) {
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	parser.Exit = func(int) { helped = true } // kong exits only after it has printed help
	line, err = parser.Parse(args)
	if helped {
		return nil, true, nil
	}
	if refusal, ok := errors.AsType[*kong.ParseError](err); ok {
		line = refusal.Context
	}
	if unknown := unknownCommand(err, args); unknown != nil {
		return line, false, unknown
	}
	return line, false, withAdvice(err)
}

// SeeHelp points to the help of the command that a refused line names, or else to the program's.
func SeeHelp(name string, line *kong.Context, args []string) string {
	words := []string{"--help"}
	if line != nil {
		for node := lastTyped(line, args); node.Parent != nil; node = node.Parent {
			words = slices.Insert(words, 0, node.Name)
		}
	}
	return fmt.Sprintf("see `%s %s`", name, strings.Join(words, " "))
}

// withAdvice rewords kong's error about a missing or wrong value, so that it says what to type.
// It returns any other error as it is.
func withAdvice(err error) error {
	const kongUsageStatus = 80
	refusal, ok := errors.AsType[*kong.ParseError](err)
	failedValidation := ok && refusal.ExitCode() == kongUsageStatus && refusal.Context != nil && refusal.Context.Error == nil
	if !failedValidation {
		return err
	}
	if advice := advise(refusal.Context); advice != "" {
		return errors.New(advice)
	}
	return err
}

// advise describes a wrong choice, or a missing value or command. It returns "" if the line has none.
func advise(line *kong.Context) string {
	var missing []string
	var last *kong.Node
	for _, step := range line.Path {
		if step.Node() == nil {
			continue
		}
		last = step.Node()
		for _, value := range last.Values() {
			got := fmt.Sprint(value.Target)
			switch {
			case value.Required && !value.Set:
				missing = append(missing, value.Summary())
			case value.Enum != "" && !value.IsSlice() && !slices.Contains(value.EnumSlice(), got):
				return fmt.Sprintf("%s is %q: use %s", value.ShortSummary(), got, oneOf(value.EnumSlice()))
			}
		}
	}
	if missing != nil {
		return "missing " + strings.Join(missing, ", ")
	}
	if commands := commandsOf(last); commands != nil {
		return "missing a command: use " + oneOf(commands)
	}
	return ""
}

// oneOf lists alternatives. An empty one stands for none.
func oneOf(words []string) string {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}
