package config

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// Env is the variables of a profile's workers.
type Env []Entry[Value]

// A Value is text for a worker, which may be a secret, or says where to read it.
// At most one field is set. No message may repeat Literal.
type Value struct {
	Literal  string
	File     Path
	Variable Variable
}

const valueAdvice = "write the text in quotes, or {file: PATH}, or {env: NAME} for a variable in the manager's environment"

// read repeats no name in a fault until the name is valid, because a typo can turn part of a secret into a name.
func (e *Env) read(d *decoder, key string, n *yaml.Node) {
	for _, p := range d.entries(key, n, "=") {
		inner := joinKey(key, p.name)
		value := resolveAlias(p.value)
		switch {
		case !variablePattern.MatchString(p.name):
			d.refuseAt(p.at, key, "has an invalid variable name: write NAME: VALUE, where NAME has letters, digits and underscores, with no digit first")
			continue
		case value.Tag == "!!null":
			d.refuseAt(p.at, key, "has a name with no value: "+valueAdvice)
			continue
		case value.Tag == nameOnlyTag: // as in docker run -e NAME
			value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode("env"), textNode(p.name)}}
		}
		d.recordPosition(inner, p.at)
		entry := Entry[Value]{Name: p.name}
		entry.Value.read(d, inner, value)
		if !d.HasFault(inner) {
			*e = append(*e, entry)
		}
	}
}

func (v *Value) read(d *decoder, key string, n *yaml.Node) {
	var from string
	if n.Kind == yaml.MappingNode && len(n.Content) == 2 && !isEmpty(resolveAlias(n.Content[1])) {
		from = n.Content[0].Value
	}
	// YAML takes a leading !word for a tag.
	hasTag := n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str"
	switch {
	case (from == "file" || from == "env") && d.remote:
		d.Refuse(key, "cannot be read from the host's files or environment by a repository: write the text itself, or move the profile to the host's own config")
	case from == "file":
		d.decodeValue(key, n.Content[1], reflect.ValueOf(&v.File).Elem())
	case from == "env":
		d.decodeValue(key, n.Content[1], reflect.ValueOf(&v.Variable).Elem())
	case n.Kind != yaml.ScalarNode, hasTag:
		d.Refuse(key, "is not plain text: "+valueAdvice)
	case redact.HasToken(n.Value):
		d.Refuse(key, "holds what looks like a GitHub token or a private key, which is not shown: keep it out of the config, with {file: PATH} or {env: NAME}")
	case strings.ContainsRune(n.Value, utf8.RuneError):
		d.Refuse(key, notUTF8Problem)
	default:
		v.Literal = n.Value
	}
}

// read also accepts one URL for both schemes.
func (p *Proxy) read(d *decoder, key string, n *yaml.Node) {
	isValueSource := len(n.Content) == 2 && slices.Contains([]string{"file", "env"}, n.Content[0].Value)
	if n.Kind == yaml.MappingNode && !isValueSource {
		d.decodeStruct(key, n, reflect.ValueOf(p).Elem())
		return
	}
	p.HTTP.read(d, key, n)
	p.HTTPS = p.HTTP
	d.recordPosition(key+".http", d.positions[key])
	d.recordPosition(key+".https", d.positions[key])
}
