package workflow

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var syntaxPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// A syntaxFault is the parser's error, and how many bytes it had read by then.
type syntaxFault struct {
	message string
	read    int
}

// decode returns the root of each YAML document that is not empty.
func decode(text string) (roots []*yaml.Node, _ *syntaxFault) {
	in := &lineReader{rest: text}
	for decoder := yaml.NewDecoder(in); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, &syntaxFault{err.Error(), len(text) - len(in.rest)}
		}
		if root := doc.Content[0]; root.Tag != "!!null" {
			roots = append(roots, root)
		}
	}
}

// A lineReader gives at most a line at a time, so that the parser reads little further than it must.
type lineReader struct{ rest string }

func (r *lineReader) Read(p []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	n := min(len(p), len(r.rest))
	if i := strings.IndexByte(r.rest[:n], '\n'); i >= 0 {
		n = i + 1
	}
	copy(p, r.rest[:n])
	r.rest = r.rest[n:]
	return n, nil
}

func (d *document) syntaxError(fault *syntaxFault) *Error {
	line := d.faultLine(fault)
	message := syntaxPrefix.ReplaceAllString(fault.message, "")
	switch text := d.Line(line); {
	case strings.Contains(text, "cron: *"):
		message = "a cron that starts with * needs quotes"
	case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
		message = "the line is indented with a tab: use spaces"
	}
	return errorAt(line, "invalid YAML: %.200s", message)
}

// faultLine finds the fewest lines that fail in the same way, as the parser may name the start of the
// enclosing block, or no line at all. Each try parses them all, so it starts where the fault is
// likeliest: on the line that was named, and then just above where the parser stopped.
func (d *document) faultLine(fault *syntaxFault) int {
	fails := func(lines int) bool {
		_, partial := decode(d.Text[:d.Lines[lines].Start])
		return partial != nil && partial.message == fault.message
	}
	last := d.LineAt(fault.read - 1)
	if m := syntaxPrefix.FindStringSubmatch(fault.message); m != nil {
		if named, err := strconv.Atoi(m[1]); err == nil && named < last && fails(named) {
			last = named
		}
	}
	step := 1
	for ; last > step && fails(last-step); step *= 2 {
		last -= step
	}
	first := max(last-step, 0) + 1
	return first + sort.Search(last-first, func(i int) bool { return fails(first + i) })
}
