package config

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Ulimit is SOFT or SOFT:HARD, where -1 means unlimited.
type Ulimit string

// longUlimit is Compose's form of a [Ulimit].
type longUlimit struct {
	Soft string `yaml:"soft" doc:"The limit that a process starts with."`
	Hard string `yaml:"hard" doc:"The most that a process may raise it to."`
}

// read also accepts Compose's {soft, hard}.
func (u *Ulimit) read(d *decoder, key string, n *yaml.Node) {
	var limit string
	if n.Kind == yaml.MappingNode {
		var long longUlimit
		d.decodeStruct(key, n, reflect.ValueOf(&long).Elem())
		limit = cmp.Or(long.Soft, long.Hard) + ":" + cmp.Or(long.Hard, long.Soft)
	} else {
		limit, _ = d.decodeString(key, n)
	}
	*u = Ulimit(strings.ReplaceAll(limit, "unlimited", "-1"))
}

// HostAddress is the address of an extra host name. An IPv6 address may be written in brackets.
type HostAddress string

func (a *HostAddress) read(d *decoder, key string, n *yaml.Node) {
	address, _ := d.decodeString(key, n)
	*a = HostAddress(strings.Trim(address, "[]"))
}

// GPUs are GPUs by index or UUID.
type GPUs Words

// read also accepts Docker's device=0,1. It refuses its other forms, which give one worker several.
func (g *GPUs) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.ScalarNode {
		if _, err := parseInteger(n.Value); err == nil || strings.EqualFold(n.Value, "all") {
			d.Refuse(key, "is "+quote(n.Value)+", which Docker reads as a count, but each worker gets one GPU from a list: list the GPUs by index or UUID, as in [0, 1]")
			return
		}
		n = &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimPrefix(strings.Trim(n.Value, `"`), "device="), Line: n.Line, Column: n.Column}
	}
	(*Words)(g).read(d, key, n)
}

// SecurityOpt is NAME or NAME=VALUE. The path of a seccomp profile is absolute.
type SecurityOpt string

func (s *SecurityOpt) parse(text string, dirs Dirs) error {
	if !strings.Contains(text, "=") {
		text = strings.Replace(text, ":", "=", 1) // Compose's form
	}
	*s = SecurityOpt(text)
	if s.File() != "" {
		var path Path
		if err := path.parse(string(s.File()), dirs); err != nil {
			*s = ""
			return err
		}
		*s = SecurityOpt("seccomp=" + path)
	}
	return nil
}

// File returns the seccomp profile that the option names, or "".
func (s SecurityOpt) File() Path {
	value, ok := strings.CutPrefix(string(s), "seccomp=")
	if !ok || value == "unconfined" || value == "builtin" || strings.HasPrefix(value, "{") {
		return ""
	}
	return Path(value)
}

// JSON is a file of JSON, or else its text, which may be written as a mapping.
type JSON struct {
	File Path
	Text string
}

func (j *JSON) read(d *decoder, key string, n *yaml.Node) {
	switch {
	case n.Kind == yaml.MappingNode:
		if !d.checkNestedLengths(key, n) {
			return
		}
		var object map[string]any
		err := n.Decode(&object)
		data, unfit := json.Marshal(object)
		if err != nil || unfit != nil {
			d.Refuse(key, "cannot be written as JSON: give each key once and as text, or name a file")
			return
		}
		j.Text, _ = d.decodeString(key, textNode(string(data)))
	case strings.HasPrefix(strings.TrimSpace(n.Value), "{"):
		j.Text, _ = d.decodeString(key, n)
	default:
		d.decodeValue(key, n, reflect.ValueOf(&j.File).Elem())
	}
}
