package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

const (
	maxSize = 256 << 10
	// maxValues bounds the work that aliases can multiply.
	maxValues = 100_000
	nullTag   = "!!null"
)

// A reader takes values out of YAML strictly. It keeps the first fault, and after one finds every map and list empty.
type reader struct {
	err    *Error
	values int
}

type pair struct{ key, value *yaml.Node }

func (r *reader) refuse(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = &Error{Line: cmp.Or(at.Line, 1), Message: fmt.Sprintf(format, args...)}
	}
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// document returns the root of the file's one document.
func (r *reader) document(data []byte) *yaml.Node {
	root := &yaml.Node{}
	if len(data) > maxSize {
		r.refuse(root, "the policy is larger than %d KiB: move long scripts into files", maxSize>>10)
		return root
	}
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for r.err == nil {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
		case errors.Is(err, io.EOF):
			if root.IsZero() {
				r.refuse(root, "the policy is empty: start it with \"version: %s\", or delete the file", version)
			}
			return root
		case err != nil:
			parts := syntaxError.FindStringSubmatch(err.Error())
			line, _ := strconv.Atoi(parts[1])
			r.refuse(&yaml.Node{Line: line}, "the policy is not valid YAML (%s): indent with spaces, and quote values that start with @ or *", parts[2])
		case doc.Content[0].Tag == nullTag:
		case !root.IsZero():
			r.refuse(&doc, "the policy has a second YAML document: remove this --- line")
		default:
			root = doc.Content[0]
		}
	}
	return root
}

// children returns the content of a map or a list, with aliases followed.
func (r *reader) children(n *yaml.Node) []*yaml.Node {
	r.values += len(n.Content)
	if r.values > maxValues {
		r.refuse(n, "the policy has more than %d values, counting each use of an alias: shorten it", maxValues)
	}
	if r.err != nil {
		return nil
	}
	children := make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		children[i] = cmp.Or(child.Alias, child)
	}
	return children
}

func (r *reader) pairs(n *yaml.Node, what string) (pairs []pair) {
	if n.Kind != yaml.MappingNode {
		r.refuse(n, "%s must be a map: write its keys as \"key: value\"", what)
	}
	children := r.children(n)
	seen := map[string]int{}
	for i := 0; i < len(children); i += 2 {
		key := children[i]
		if line, repeated := seen[key.Value]; repeated {
			r.refuse(key, "%s has %q twice, first on line %d: keep one", what, key.Value, line)
		}
		seen[key.Value] = key.Line
		pairs = append(pairs, pair{key, children[i+1]})
	}
	return pairs
}

// fields hands each value of a map to its key's function, and refuses any other key.
func (r *reader) fields(n *yaml.Node, what string, read map[string]func(*yaml.Node)) {
	for _, pair := range r.pairs(n, what) {
		if field, known := read[pair.key.Value]; known {
			field(pair.value)
		} else if meant := spelling.Nearest(pair.key.Value, slices.Sorted(maps.Keys(read))); meant != "" {
			r.refuse(pair.key, "%s has the unknown key %q: did you mean %s?", what, pair.key.Value, meant)
		} else {
			r.refuse(pair.key, "%s has the unknown key %q: its keys are %s", what, pair.key.Value, names(read))
		}
	}
}

// items returns a list's items. A lone value counts as a list of one.
func (r *reader) items(n *yaml.Node, what string) []*yaml.Node {
	if n.Kind == yaml.ScalarNode && n.Tag != nullTag {
		return []*yaml.Node{n}
	}
	if n.Kind != yaml.SequenceNode {
		r.refuse(n, "%s must be a list: write [a, b], or [] for none", what)
	}
	return r.children(n)
}

func (r *reader) text(n *yaml.Node, what string) string {
	if n.Kind != yaml.ScalarNode || n.Tag == nullTag {
		r.refuse(n, "%s needs one value: write it after the colon, in quotes if it holds brackets", what)
	}
	return n.Value
}

func (r *reader) match(n *yaml.Node, what string, form *regexp.Regexp, hint string) string {
	text := r.text(n, what)
	if !form.MatchString(text) {
		r.refuse(n, "%s is %q: write %s", what, text, hint)
	}
	return text
}
