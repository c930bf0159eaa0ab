package config

import (
	"errors"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Command is a program with its arguments. It is written as a list, or as one
// line of words. No shell reads either.
type Command struct {
	// Dir is the folder that it runs in.
	Dir Path
	// words are joined by NULs, so that a Command can be compared.
	words string
}

// Argv returns the program and its arguments.
func (c Command) Argv() []string { return strings.Split(c.words, "\x00") }

func (c *Command) read(d *decoder, key string, n *yaml.Node) {
	var words []string
	for _, each := range items(n) {
		each = resolveAlias(each)
		if each.Kind != yaml.ScalarNode || strings.Contains(each.Value, "\x00") {
			d.Refuse(key, "must be a line or a list of words, as in [gh, auth, token]")
			return
		}
		words = append(words, each.Value)
	}
	if n.Kind == yaml.ScalarNode {
		var err error
		words, err = splitWords(n.Value)
		if err != nil {
			d.Refuse(key, err.Error())
			return
		}
	}
	if !d.checkLength(key, len(words)) {
		return
	}
	if len(words) == 0 || words[0] == "" {
		d.Refuse(key, "names no program: write one, as in [gh, auth, token]")
		return
	}
	if name, _, assigns := strings.Cut(words[0], "="); assigns && variablePattern.MatchString(name) {
		d.Refuse(key, "starts by setting a variable, but it is not run in a shell: put env before it")
		return
	}
	for i, word := range words {
		if err := d.decodeScalar(word, reflect.ValueOf(&words[i]).Elem()); err != nil {
			d.Refuse(key, err.Error())
			return
		}
		if strings.HasPrefix(word, "~/") {
			d.decodeValue(key, textNode(word), reflect.ValueOf((*Path)(&words[i])).Elem())
		}
	}
	*c = Command{Path(d.dirs.Work), strings.Join(words, "\x00")}
}

// wordPart matches only what means the same with and without a shell.
var wordPart = regexp.MustCompile(`^(?:'([^']*)'|"([^"$\x60\\]*)"|\\([^\n])|([^\s'"\\|&;<>()$\x60*]+))`)

// splitWords cuts a line at its spaces, except those in quotes or after a backslash.
func splitWords(line string) (words []string, err error) {
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimLeft(line, " \t") {
		var word strings.Builder
		for line != "" && line[0] != ' ' && line[0] != '\t' {
			part := wordPart.FindStringSubmatch(line)
			if part == nil {
				return nil, errors.New("has an open quote, a second line or shell syntax at " + quote(line[:1]) +
					", but it is not run in a shell: write a list of words, or [sh, -c, 'SCRIPT'] for a pipe or a variable")
			}
			word.WriteString(strings.Join(part[1:], ""))
			line = line[len(part[0]):]
		}
		words = append(words, word.String())
	}
	return words, nil
}
