package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// An option is a flag or an argument.
type option struct {
	name  string // as in --config
	usage string // as in --config=FILE
	help  string
}

// manyCommands is how many commands must take a flag for it to be described above them all.
const manyCommands = 5

// commandSection describes a program's commands. A flag that several share is described once, and the others link to it.
func commandSection(app *kong.Application) section {
	var out strings.Builder
	out.WriteString("Every command takes:\n\n")
	writeOptions(&out, flagsOf(app.Node))

	commands := app.Leaves(true)
	common := commonFlags(commands)
	out.WriteString("Many commands take:\n\n")
	writeOptions(&out, common)

	describedAt := map[option]string{}
	for _, o := range common {
		describedAt[o] = app.Name
	}
	for _, command := range commands {
		title := app.Name + " " + command.Path()
		own := argumentsOf(command)
		var links []string
		for _, o := range flagsOf(command) {
			if first, described := describedAt[o]; described {
				links = append(links, fmt.Sprintf("[%s](#%s)", code(o.name), anchor(first)))
				continue
			}
			describedAt[o] = title
			own = append(own, o)
		}

		fmt.Fprintf(&out, "### %s\n\n%s", title, markdown(command.Help))
		if links != nil {
			fmt.Fprintf(&out, " Takes %s.", strings.Join(links, ", "))
		}
		out.WriteString("\n\n")
		writeOptions(&out, own)
	}
	return section{app.Name, out.String()}
}

func commonFlags(commands []*kong.Node) (common []option) {
	uses := map[option]int{}
	for _, command := range commands {
		for _, o := range flagsOf(command) {
			uses[o]++
			if uses[o] == manyCommands {
				common = append(common, o)
			}
		}
	}
	return common
}

func writeOptions(out *strings.Builder, options []option) {
	for _, o := range options {
		fmt.Fprintf(out, "- %s: %s\n", o.usage, o.help)
	}
	if options != nil {
		out.WriteString("\n")
	}
}

func argumentsOf(command *kong.Node) (options []option) {
	for _, argument := range command.Positional {
		name := strings.ToUpper(argument.Name)
		if argument.IsCumulative() {
			name += "..."
		}
		if !argument.Required {
			name = "[" + name + "]"
		}
		options = append(options, option{name, code(name), markdown(argument.Help)})
	}
	return options
}

func flagsOf(command *kong.Node) (options []option) {
	for _, flag := range command.Flags {
		if flag.Hidden || flag.Name == "help" {
			continue
		}
		help := markdown(flag.Help)
		if flag.Required {
			help += " Required."
		}
		options = append(options, option{"--" + flag.Name, spellings(flag), help})
	}
	return options
}

// spellings lists the ways to type a flag.
func spellings(flag *kong.Flag) string {
	long := "--" + flag.Name
	if !flag.IsBool() {
		long += "=" + flag.FormatPlaceHolder()
	}
	all := []string{code(long)}
	for _, alias := range flag.Aliases {
		all = append(all, code("--"+alias))
	}
	if flag.Short != 0 {
		all = append(all, code("-"+string(flag.Short)))
	}
	if flag.Tag.Negatable != "" {
		all = append(all, code("--no-"+flag.Name))
	}
	return strings.Join(all, ", ")
}
