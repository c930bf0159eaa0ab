package workflow

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
)

const (
	firedCron = `github(?:\.event|\[\s*'+event'+\s*\])(?:\.schedule\b|\[\s*'+schedule'+\s*\])`
	// operand is firedCron in an expression, or handed to a shell.
	operand = `(?:["'\\]*\$\{\{\s*` + firedCron + `\s*\}\}["'\\]*|` + firedCron + `)`
	literal = `["'\\]+([^"'\\\n]*)["'\\]+`
	equals  = `\s*(?:===?|!==?|=)\s*`
)

var (
	mention    = regexp.MustCompile(`(?i)` + firedCron)
	comparison = regexp.MustCompile(`(?i)` + operand + equals + `(?:''(?:\s|$|\))|` + literal + `)|` + literal + equals + operand)
	// readsEvent matches a script that takes the cron from the event by itself.
	readsEvent = regexp.MustCompile(`payload\.schedule\b|\.schedule\b.*GITHUB_EVENT_PATH|GITHUB_EVENT_PATH.*\.schedule\b`)
	// harmless matches a test of whether any cron fired, and a line that only prints it.
	harmless = regexp.MustCompile(`(?im)` + firedCron + `\s*[=!]=\s*null|^\s*echo [^>|;&\n]*$`)
	// truthTest matches the same test as a term of an if.
	truthTest = regexp.MustCompile(`(?i)(?:^|\{\{|&&|\|\|)[\s(!]*` + firedCron + `[\s)]*(?:$|\}\}|&&|\|\|)`)
)

// compared returns the spans of the texts that github.event.schedule is compared with.
func compared(text string) (spans []yamledit.Span) {
	if !mention.MatchString(text) {
		return nil
	}
	for _, m := range comparison.FindAllStringSubmatchIndex(text, -1) {
		if s := (yamledit.Span{Start: max(m[2], m[4]), End: max(m[3], m[5])}); s.End > s.Start {
			spans = append(spans, s)
		}
	}
	return spans
}

func (d *document) comparisons() (values []Value) {
	for n := range walk(d.root) {
		line := n.Line
		counted := 0
		if yamledit.IsBlockScalar(n) {
			line++
		}
		for _, s := range compared(n.Value) {
			line += strings.Count(n.Value[counted:s.Start], "\n")
			counted = s.Start
			values = append(values, Value{n.Value[s.Start:s.End], line})
		}
	}
	return values
}

// recompare makes the comparisons with one cron into comparisons with another.
// It serves for a file's text and for a decoded value alike, and leaves comment lines alone.
func recompare(text, from, to string) (splices []yamledit.Splice) {
	line := strings.TrimSpace(text)
	seen := 0
	for _, s := range compared(text) {
		if i := strings.LastIndexByte(text[seen:s.Start], '\n'); i >= 0 {
			line = strings.TrimLeft(text[seen+i+1:], " \t")
		}
		seen = s.Start
		if strings.EqualFold(text[s.Start:s.End], from) && !strings.HasPrefix(line, "#") {
			splices = append(splices, yamledit.Splice{Span: s, Text: to})
		}
	}
	return splices
}

// comparedAt returns the line of a comparison with a cron, or zero. GitHub's expressions ignore case.
func (d *document) comparedAt(cron string) int {
	for _, c := range d.comparisons() {
		if strings.EqualFold(c.Text, cron) {
			return c.Line
		}
	}
	return 0
}

// OpaqueUse returns the line of a use of github.event.schedule whose effect cannot be told, or zero.
func OpaqueUse(data []byte) int {
	d, err := load(data)
	if err != nil {
		return 0
	}
	return opaqueUse(d.root, "", false)
}

// opaqueUse searches a node. A name or a concurrency group may hold the cron, but
// whatever is passed on could be compared elsewhere.
func opaqueUse(n *yaml.Node, key string, passedOn bool) int {
	v := scalar(n)
	unusualUse := mention.MatchString(v.Text) && mention.MatchString(withoutPlainUses(key, v.Text))
	if unusualUse || readsEvent.MatchString(v.Text) {
		return v.Line
	}
	for _, item := range items(n) {
		if line := opaqueUse(item, key, passedOn); line != 0 {
			return line
		}
	}
	for k, value := range pairs(n) {
		key := text(k)
		if !passedOn && is(value, yaml.ScalarNode) && slices.Contains([]string{"name", "run-name", "concurrency", "group"}, key) {
			continue
		}
		if line := opaqueUse(value, key, passedOn || slices.Contains([]string{"with", "env", "outputs", "matrix"}, key)); line != 0 {
			return line
		}
	}
	return 0
}

func withoutPlainUses(key, value string) string {
	value = harmless.ReplaceAllString(comparison.ReplaceAllString(value, "true"), "true")
	if key == "if" {
		return truthTest.ReplaceAllString(value, "&&")
	}
	return value
}
