package compat

import (
	"cmp"
	"encoding"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// Commands lists a program's commands with their flags and arguments, less hidden commands.
func Commands(app *kong.Application) (lines []string) {
	for name, node := range commands(app.Name, app.Node) {
		var required []string
		for _, alias := range node.Aliases {
			lines = append(lines, name+": also as "+alias)
		}
		for _, flag := range slices.Concat(node.AllFlags(false)...) {
			if flag != app.HelpFlag {
				lines = append(lines, flagLines(name+" --"+flag.Name, flag)...)
			}
			if flag.Required {
				required = append(required, "--"+flag.Name)
			}
		}
		for i, argument := range node.Positional {
			position := fmt.Sprintf("<%d>", i+1)
			lines = append(lines, valueLines(name+" "+position, argument)...)
			if argument.Required {
				required = append(required, position)
			}
		}
		lines = append(lines, requires(name, required))
	}
	return lines
}

// requires puts all that is required in one line, so that to require more is a change and no addition.
func requires(subject string, required []string) string {
	return subject + ": requires " + cmp.Or(strings.Join(slices.Sorted(slices.Values(required)), ", "), "nothing")
}

// commands yields a command and all below it, each as it is typed.
func commands(name string, node *kong.Node) iter.Seq2[string, *kong.Node] {
	return func(yield func(string, *kong.Node) bool) {
		if node.Hidden || !yield(name, node) {
			return
		}
		for _, child := range node.Children {
			for name, below := range commands(name+" "+child.Name, child) {
				if !yield(name, below) {
					return
				}
			}
		}
	}
}

func flagLines(subject string, flag *kong.Flag) []string {
	lines := valueLines(subject, flag.Value)
	if flag.Short != 0 {
		lines = append(lines, subject+": also as -"+string(flag.Short))
	}
	if flag.Tag.Negatable != "" {
		lines = append(lines, subject+": can be negated")
	}
	for _, alias := range flag.Aliases {
		lines = append(lines, subject+": also as --"+alias)
	}
	for _, variable := range flag.Envs {
		lines = append(lines, subject+": also as $"+variable)
	}
	return lines
}

func valueLines(subject string, value *kong.Value) (lines []string) {
	kind := kindOf(value.Target.Type())
	if value.Enum != "" {
		kind = "choice"
		for _, word := range value.EnumSlice() {
			lines = append(lines, fmt.Sprintf("%s: may be %q", subject, word))
		}
	}
	if value.HasDefault {
		kind += fmt.Sprintf(", default %q", value.Default)
	}
	return append(lines, subject+": "+kind)
}

// kindOf says what is typed for a Go type, whose own name is free to change.
func kindOf(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return kindOf(t.Elem())
	case t == reflect.TypeFor[time.Duration]():
		return "duration"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text"
	case t.Kind() == reflect.Slice:
		return "list of " + kindOf(t.Elem())
	case t.Kind() == reflect.Map:
		return "map of " + kindOf(t.Elem())
	case t.Kind() == reflect.Bool:
		return "switch"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	default:
		return "text"
	}
}
