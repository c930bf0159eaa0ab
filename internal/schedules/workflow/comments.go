package workflow

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
)

// marker brackets a line number, to find out where the parser puts the text of that line.
const marker = "\ue000"

var (
	metadataComment = regexp.MustCompile(`(?i)(?:^|[ \t])(#+)[\s\p{Zs}\p{Cf}]*(?:[-*] +|@)?` +
		`(owners?|expir(?:es|y|ation)(?:[ _-]*(?:on|at|date))?|risk(?:[ _\p{Pd}]*(?:tier|level))?|tags|(?:cost[ _\p{Pd}]*)?budget|catch[ _\p{Pd}]*up)` +
		`[\s\p{Zs}\p{Cf}]*[:=：][\s\x{a0}]*(.*?)[\s\x{a0}]*(?:\s#\s.*|\s\([^()]*\)\s*)?$`)
	// disabledParent matches the commented-out keys under which tags and owner are GitHub's own words.
	disabledParent = regexp.MustCompile(`^[\s#]*(push|with|env|inputs):\s*$`)
	markedLine     = regexp.MustCompile(marker + `(\d+)` + marker)
)

// A comment is one that holds metadata.
type comment struct {
	key, value string
	line       int
	hash       int           // where the comment starts
	at         yamledit.Span // of the value
	word       string        // the key as it is written
}

// comments returns the metadata comments in file order.
//
// They may stand anywhere above the first key or inside on.schedule. Elsewhere they must be near the
// margin, since a "tags:" or "owner:" that is indented further is YAML that was commented out.
func (d *document) comments() ([]comment, error) {
	var found []comment
	first, last := d.scheduleLines()
	parentIndent := -1
	for n := 1; n <= len(d.Lines); n++ {
		line := d.Line(n)
		indent := len(line) - len(strings.TrimLeft(line, " \t#"))
		switch {
		case !strings.Contains(line, "#"):
			parentIndent = -1
			continue
		case parentIndent >= 0 && indent > parentIndent:
			continue
		case disabledParent.MatchString(line):
			parentIndent = indent
			continue
		}
		parentIndent = -1
		m := metadataComment.FindStringSubmatchIndex(line)
		amongKeys := n >= d.root.Line && (n < first || n > last)
		if m == nil || (amongKeys && indent > len("  # ")) {
			continue
		}
		start := d.Lines[n-1].Start
		word := line[m[4]:m[5]]
		found = append(found, comment{
			key: standardKey(strings.ToLower(word)), value: line[m[6]:m[7]], word: word,
			line: n, hash: start + m[2], at: yamledit.Span{Start: start + m[6], End: start + m[7]},
		})
	}
	found, err := d.outsideScalars(found)
	return withoutRemarks(found), err
}

func standardKey(word string) string {
	switch word[0] {
	case 'o':
		return KeyOwner
	case 'e':
		return KeyExpires
	case 'r':
		return KeyRiskTier
	case 't':
		return KeyTags
	}
	if strings.HasSuffix(word, "up") {
		return KeyCatchUp
	}
	return KeyCostBudget
}

// scheduleLines returns the lines from the key on.schedule to the last that is indented under it.
func (d *document) scheduleLines() (first, last int) {
	key, _ := lookup(get(d.root, "on"), "schedule")
	if key == nil {
		return 0, 0
	}
	for last = key.Line; last < len(d.Lines); last++ {
		line := d.Line(last + 1)
		rest := strings.TrimLeft(line, " \t")
		if rest != "" && len(line)-len(rest) < key.Column && rest[0] != '-' && !strings.HasPrefix(rest, "# ") {
			break
		}
	}
	return key.Line, last
}

// outsideScalars drops what only looks like a comment, such as a line of a run block.
// The parser decides: each candidate is marked, and a mark that turns up in a value was not in a comment.
func (d *document) outsideScalars(candidates []comment) ([]comment, error) {
	if len(candidates) == 0 || candidates[len(candidates)-1].line < d.root.Line {
		return candidates, nil
	}
	var marks []yamledit.Splice
	for _, c := range candidates {
		marks = append(marks, yamledit.Insert(c.hash+1, marker+strconv.Itoa(c.line)+marker))
	}
	roots, fault := decode(yamledit.Apply(d.Text, marks))
	if fault != nil {
		return nil, d.syntaxError(fault)
	}
	inside := map[string]bool{}
	for n := range walk(roots[0]) {
		for _, m := range markedLine.FindAllStringSubmatch(n.Value, -1) {
			inside[m[1]] = true
		}
	}
	var comments []comment
	for _, c := range candidates {
		if !inside[strconv.Itoa(c.line)] {
			comments = append(comments, c)
		}
	}
	return comments, nil
}

// readMetadata takes each key's first readable value. A later one that differs is a problem.
func (f *File) readMetadata(comments []comment) {
	m := &f.Metadata
	m.Lines = map[string]int{}
	read := map[string]bool{}
	for _, c := range comments {
		var alone Metadata
		switch err := alone.Set(c.key, c.value); {
		case err != nil:
			f.problem(c.line, c.key, "%v", err)
			if m.Lines[c.key] == 0 {
				m.Lines[c.key] = c.line
			}
		case !read[c.key]:
			read[c.key] = m.Set(c.key, c.value) == nil
			m.Lines[c.key] = c.line
		case alone.Text(c.key) != m.Text(c.key):
			f.problem(c.line, c.key, "%s is already given on line %d, and that one is used: keep one", c.key, m.Lines[c.key])
		}
	}
}
