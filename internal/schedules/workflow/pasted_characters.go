package workflow

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/pasted"
)

// maxIndent bounds the search for the start of a line, which may be as long as the file.
const maxIndent = 200

var (
	// nameKeys hold names that GitHub must recognize, and no free text outside quotes.
	nameKeys      = []string{"on", "if", "runs-on", "uses", "needs", "shell", "permissions", "timeout-minutes"}
	stringLiteral = regexp.MustCompile(`'[^']*'`)
	expressions   = regexp.MustCompile(`\$\{\{(?:'[^']*'|[^'])*?\}\}`)
)

// blamePasted returns an error that names the pasted character which caused err, or else err.
func blamePasted(data []byte, err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok || len(data) > MaxSize {
		return err
	}
	line, r := pasted.Cause(string(data), fault.Line, func(text string) int {
		_, err := parseFile([]byte(text))
		if next, ok := errors.AsType[*Error](err); ok {
			return next.Line
		}
		return 0
	})
	if line == 0 {
		return err
	}
	return errorAt(line, "the line has %s", pasted.Describe(r))
}

// findPasted reports each line on which a pasted character is valid YAML, but makes a key or
// a name another one than it seems. It leaves titles, scripts and other free text alone.
func (f *File) findPasted(d *document) {
	reported := map[int]bool{}
	check := func(n *yaml.Node, text string, path []string) {
		r, found := pasted.First(text)
		if !found || reported[n.Line] {
			return
		}
		reported[n.Line] = true
		f.Problems = append(f.Problems, Problem{
			Line: n.Line, Key: KeyPasted, Message: "the line has " + pasted.Describe(r),
			HidesSchedule: len(path) == 0 || path[0] == "on",
		})
	}
	var visit func(n *yaml.Node, path []string)
	visit = func(n *yaml.Node, path []string) {
		switch n.Kind {
		case yaml.ScalarNode:
			check(n, d.exactPart(n, path), path)
		case yaml.SequenceNode:
			for _, item := range n.Content {
				visit(item, path)
			}
		case yaml.MappingNode:
			for key, value := range pairs(n) {
				check(key, key.Value, path)
				visit(value, append(path, key.Value))
			}
		default:
		}
	}
	visit(d.root, nil)
}

// exactPart returns the part of a scalar that is not free text. The path has the keys above it.
func (d *document) exactPart(n *yaml.Node, path []string) string {
	key := path[len(path)-1]
	isData := slices.ContainsFunc(path, holdsData)
	isPermission := len(path) > 1 && path[len(path)-2] == "permissions"
	isName := isPermission || slices.Contains(nameKeys, key)
	if isName && !isData {
		return stringLiteral.ReplaceAllString(n.Value, "")
	}
	if _, found := pasted.First(n.Value); !found {
		return ""
	}
	startsLine := n.Style == 0 && n.Column <= maxIndent && strings.Trim(d.Before(d.Start(n)), " -") == ""
	if startsLine { // it may have been meant as a key, or as an item of a list
		return pasted.Structure(n.Value)
	}
	return stringLiteral.ReplaceAllString(strings.Join(expressions.FindAllString(n.Value, -1), ""), "")
}
