package config

import (
	"errors"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	mountAdvice     = "write SRC:DST[:ro], as in /srv/models:/models:ro"
	writableProblem = "is writable, but mounts must be read-only so that no job can change the host or the next job: make it read-only, or use caches for a folder that jobs write to"
)

// longMount is Compose's long form of a [Mount].
type longMount struct {
	Type     string `yaml:"type" doc:"Only bind is mounted."`
	Source   Path   `yaml:"source" doc:"The file or folder of the engine's host."`
	Target   string `yaml:"target" doc:"Its path in the worker. Default: the source."`
	ReadOnly *bool  `yaml:"read_only" doc:"Every mount is read-only, so false is refused."`
}

// read accepts the forms of docker run -v and --mount, and Compose's long one.
func (m *Mount) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		spec, ok := d.decodeString(key, n)
		if !ok {
			return
		}
		keys, problem := expandMount(spec)
		if problem != "" {
			d.Refuse(key, problem)
			return
		}
		at := n
		n = &yaml.Node{Kind: yaml.MappingNode}
		for _, word := range keys {
			n.Content = append(n.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: word, Line: at.Line, Column: at.Column})
		}
	}
	var long longMount
	d.decodeStruct(key, n, reflect.ValueOf(&long).Elem())
	switch {
	case d.HasFault(key):
	case long.Type != "" && long.Type != "bind":
		d.Refuse(key, "has the type "+quote(long.Type)+", but only bind is supported: use caches for a volume, or docker.tmpfs")
	case long.ReadOnly != nil && !*long.ReadOnly:
		d.Refuse(key, writableProblem)
	case long.Source == "":
		d.Refuse(key, "has no source: "+mountAdvice)
	default:
		*m = Mount{long.Source, long.Target}
	}
}

// expandMount returns the keys and values, in turn, of the long form that a short one stands for.
func expandMount(spec string) (keys []string, problem string) {
	if first, _, ok := strings.Cut(spec, "="); ok && !strings.ContainsAny(first, "/:") {
		names := map[string]string{"src": "source", "dst": "target", "destination": "target", "ro": "read_only", "readonly": "read_only"}
		for option := range strings.SplitSeq(spec, ",") {
			name, value, set := strings.Cut(strings.TrimSpace(option), "=")
			if long, ok := names[name]; ok {
				name = long
			}
			if !set {
				value = "true"
			}
			keys = append(keys, name, value)
		}
		return keys, ""
	}
	spec, readOnly := strings.CutSuffix(spec, ":ro")
	source, target, _ := strings.Cut(spec, ":")
	switch {
	case !readOnly && (strings.HasSuffix(spec, ":rw") || strings.Contains(spec, ":rw,")):
		return nil, writableProblem
	case strings.Contains(target, ":"):
		return nil, "has an option other than ro, or a colon in a path: " + mountAdvice + ", or {source: SRC, target: DST}"
	case source != "" && !strings.ContainsAny(source[:1], "/.~$") && !strings.Contains(source, "/"):
		return nil, "starts with " + quote(source) + ", which Docker reads as a volume's name: start a path with ./ or /, or use caches"
	}
	return []string{"source", source, "target", target}, ""
}

// read also accepts PATH[:size=SIZE].
func (t *Tmpfs) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		d.decodeStruct(key, n, reflect.ValueOf(t).Elem())
		return
	}
	spec, _ := d.decodeString(key, n)
	path, options, _ := strings.Cut(spec, ":")
	t.Path = path
	for option := range strings.SplitSeq(options, ",") {
		if size, ok := strings.CutPrefix(option, "size="); ok {
			d.decodeValue(key, textNode(size), reflect.ValueOf(&t.Size).Elem())
		} else if option != "" && option != "rw" {
			d.Refuse(key, "has the option "+quote(option)+", but only the size can be set: write PATH[:size=SIZE], as in /tmp:size=1GiB")
		}
	}
}

// read also accepts a path alone.
func (c *Cache) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		d.decodeStruct(key, n, reflect.ValueOf(c).Elem())
	} else {
		c.Path, _ = d.decodeString(key, n)
	}
}

// Share is a folder of the host for a VM to see, as [NAME:]PATH[:ro] with an absolute PATH.
type Share string

func (s *Share) parse(text string, dirs Dirs) error {
	rest, readOnly := strings.CutSuffix(text, ":ro")
	parts := strings.Split(rest, ":")
	last := len(parts) - 1
	malformed := last > 1 || parts[0] == "" || parts[last] == ""
	// Docker's HOST:GUEST would share the wrong folder.
	isDockerForm := last == 1 && strings.Contains(parts[0], "/")
	if malformed || isDockerForm {
		return errors.New("is " + quote(text) + ": write [NAME:]PATH[:ro], where PATH is on the host, as in cache:~/cache:ro")
	}
	var path Path
	if err := path.parse(parts[last], dirs); err != nil {
		return err
	}
	parts[last] = string(path)
	if readOnly {
		parts = append(parts, "ro")
	}
	*s = Share(strings.Join(parts, ":"))
	return nil
}
