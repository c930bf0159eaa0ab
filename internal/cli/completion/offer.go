package completion

import (
	"cmp"
	"log/slog"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// An offer is what may stand in place of the word being typed. After --flag= it is of the value alone.
type offer struct {
	kind  kind
	words []word
}

// A kind says whether an offer lists its words, or leaves the shell to list paths.
type kind string

const (
	listed  kind = "words"
	files   kind = "files"
	folders kind = "folders"
)

type word struct{ text, help string }

// matching offers the words that start with what is typed.
func matching(typed string, words []word) offer {
	return offer{listed, slices.DeleteFunc(words, func(w word) bool { return w.text == "" || !strings.HasPrefix(w.text, typed) })}
}

// A position is the state of parsing the words typed so far.
type position struct {
	command   *kong.Node
	arguments int        // of the command, so far
	awaiting  *kong.Flag // the flag whose value comes next, if any
	literal   bool       // after --, where nothing is a flag
}

// offerFor completes the last of the words, of which there is at least one.
func offerFor(root *kong.Node, words []string) offer {
	at := position{command: root}
	typed := words[len(words)-1]
	for i, text := range words[:len(words)-1] {
		if i > 0 || text != "help" { // "help COMMAND" is completed like "COMMAND"
			at = at.after(text)
		}
	}
	if at.awaiting != nil {
		return valuesOf(at.awaiting.Value, at.awaiting.PlaceHolder, typed)
	}
	if at.isFlag(typed) {
		return at.withDefaultCommand().offerFlags(typed)
	}
	if all := at.command.Positional; len(all) > 0 {
		if next := all[min(at.arguments, len(all)-1)]; at.arguments < len(all) || next.IsCumulative() {
			return valuesOf(next, next.Name, typed)
		}
	}
	var commands []word
	for _, child := range at.command.Children {
		if !child.Hidden && at.arguments == 0 {
			commands = append(commands, word{child.Name, child.Help})
		}
	}
	return matching(typed, commands)
}

func (p position) after(text string) position {
	child := slices.IndexFunc(p.command.Children, func(n *kong.Node) bool { return n.Name == text })
	switch {
	case p.awaiting != nil:
		p.awaiting = nil
	case p.isFlag(text):
		p.literal = text == "--"
		if p.flag(text) == nil {
			p = p.withDefaultCommand()
		}
		if flag := p.flag(text); flag != nil && !flag.IsBool() {
			p.awaiting = flag
		}
	case child >= 0 && p.arguments == 0:
		p.command = p.command.Children[child]
	default:
		p.arguments++
	}
	return p
}

// withDefaultCommand moves on to the subcommand that runs when none is named, if there is one.
func (p position) withDefaultCommand() position {
	p.command = cmp.Or(p.command.DefaultCmd, p.command)
	return p
}

func (p position) isFlag(text string) bool { return !p.literal && strings.HasPrefix(text, "-") }

// flag returns the flag that is spelled so, or nil.
func (p position) flag(text string) *kong.Flag {
	name, long := strings.CutPrefix(text, "--")
	for _, f := range slices.Concat(p.command.AllFlags(false)...) {
		isLongForm := long && (name == f.Name || slices.Contains(f.Aliases, name))
		isShortForm := f.Short != 0 && text == "-"+string(f.Short)
		if isLongForm || isShortForm {
			return f
		}
	}
	return nil
}

func (p position) offerFlags(typed string) offer {
	name, value, assigned := strings.Cut(typed, "=")
	if flag := p.flag(name); assigned && flag != nil {
		return valuesOf(flag.Value, flag.PlaceHolder, value)
	}
	var flags []word
	for _, f := range slices.Concat(p.command.AllFlags(true)...) {
		flags = append(flags, word{"--" + f.Name, f.Help})
	}
	return matching(typed, flags)
}

// valuesOf offers a flag's or an argument's values. What --help calls it tells whether it is a path.
// A choices tag lists values as enum does, and leaves it to the command to refuse others.
func valuesOf(v *kong.Value, called, typed string) offer {
	switch strings.ToUpper(called) {
	case "FILE", "PATH":
		return offer{kind: files}
	case "DIR":
		return offer{kind: folders}
	}
	values := slices.Concat(v.EnumSlice(), strings.Split(v.Tag.Get("choices"), ","))
	if v.Target.Type() == reflect.TypeFor[slog.Level]() {
		values = []string{"debug", "info", "warn", "error"}
	}
	if v.Target.Type() == reflect.TypeFor[lifecycle.Cause]() {
		for _, cause := range lifecycle.Causes() {
			values = append(values, string(cause))
		}
	}
	var words []word
	for _, value := range values {
		words = append(words, word{text: value})
	}
	return matching(typed, words)
}
