package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Flag is a key that was set on the command line.
type Flag struct {
	// Name is the flag as it is typed, such as --max.
	Name string
	// Key is the key that it sets. A * stands for the profile's name.
	Key string
	// Values holds one value, or several for a list.
	Values []string
}

// FromFlags returns a config of one profile, read by the same rules as a file.
// Its faults name the flags, and a flag with no value names its key and no more.
func FromFlags(profile string, flags []Flag, dirs Dirs) *Document {
	d := newDocument("")
	root := textNode("")
	for _, flag := range flags {
		n, key := root, ""
		for name := range strings.SplitSeq(flag.Key, ".") {
			if name == "*" {
				name = profile
			}
			n = ensureChild(n, name)
			key = joinKey(key, name)
		}
		d.positions[key] = position{flag: flag.Name}
		switch len(flag.Values) {
		case 0:
		case 1:
			*n = *textNode(flag.Values[0])
		default:
			n.Kind = yaml.SequenceNode
			for _, value := range flag.Values {
				n.Content = append(n.Content, textNode(value))
			}
		}
	}
	d.decode(root, dirs)
	return d
}
