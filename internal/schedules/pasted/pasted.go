// Package pasted finds the characters that web pages, chat and word processors put in place of plain ones.
// They look right in an editor, so a message must name them.
package pasted

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/runenames"
	"golang.org/x/text/width"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
)

// invisible stands for the plain form of a character that shows nothing. [strings.Map] drops it.
const invisible = -1

// plain returns the ASCII character that r looks like, or else r.
func plain(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return invisible
	case unicode.Is(unicode.Pd, r), r == '−':
		return '-'
	case strings.ContainsRune("‘’‚‛′´", r):
		return '\''
	case strings.ContainsRune("“”„‟″", r):
		return '"'
	case strings.ContainsRune("∗⁎✱", r):
		return '*'
	}
	if narrow := width.LookupRune(r).Narrow(); narrow != 0 && narrow <= unicode.MaxASCII {
		return narrow
	}
	return r
}

// Plain returns text with each pasted character replaced by the one that it looks like.
func Plain(text string) string { return strings.Map(plain, text) }

// First returns the first pasted character of a text.
func First(text string) (r rune, found bool) {
	for _, r := range text {
		if plain(r) != r {
			return r, true
		}
	}
	return 0, false
}

// Describe names a character and says what to do with it. The result follows a word such as "has".
func Describe(r rune) string {
	name := fmt.Sprintf("the character %U (%s)", r, strings.ToLower(runenames.Name(r)))
	switch p := plain(r); p {
	case invisible:
		return name + ": delete it"
	case ' ':
		return name + ": type a plain space in its place"
	case r:
		return name + ": type it again in ASCII"
	default:
		return fmt.Sprintf("%s: type a plain %c in its place", name, p)
	}
}

// CheckASCII refuses a text that is not ASCII. Its error follows the text's name.
func CheckASCII(text string) error {
	for _, r := range text {
		if r > unicode.MaxASCII {
			return fmt.Errorf("has %s", Describe(r))
		}
	}
	return nil
}

// structure matches what gives a line of YAML its place: its indentation, dashes and key, and the space after them.
var structure = regexp.MustCompile(`^ *(?:- +)*(?:["']?[\w.-]+["']? *:(?: +|$))?`)

// Structure returns the start of a line of YAML that would be its indentation, dashes and key if it were plain.
func Structure(line string) string {
	rest := len(structure.FindString(Plain(line)))
	for i, r := range line {
		switch {
		case plain(r) == invisible:
		case rest == 0:
			return line[:i]
		default:
			rest--
		}
	}
	return line
}

// Cause finds the pasted character that makes a YAML file fail at a line. The parser seldom names that
// character's own line. faultLine reads a text again, and returns the line of its fault, or zero if it has none.
// A line of zero means that the fault has another cause.
func Cause(text string, fault int, faultLine func(text string) int) (line int, r rune) {
	source := yamledit.NewSource(text)
	helps := func(splices []yamledit.Splice) bool {
		next := faultLine(yamledit.Apply(source.Text, splices))
		return next == 0 || next > fault
	}
	var splices []yamledit.Splice
	for n := 1; n <= len(source.Lines); n++ {
		if _, found := First(source.Line(n)); !found {
			continue
		}
		start := Structure(source.Line(n))
		first, found := First(start)
		if !found {
			continue
		}
		splices = append(splices, makePlain(source, n, start))
		if line == 0 || n <= fault {
			line = n
			r = first
		}
	}
	if line != 0 && helps(splices) {
		return line, r
	}
	if fault > len(source.Lines) {
		return 0, 0
	}
	whole := source.Line(fault)
	first, found := First(whole)
	if found && helps([]yamledit.Splice{makePlain(source, fault, whole)}) {
		return fault, first
	}
	return 0, 0
}

// makePlain replaces the start of a line by its plain form.
func makePlain(source *yamledit.Source, line int, start string) yamledit.Splice {
	at := source.Lines[line-1].Start
	return yamledit.Splice{Span: yamledit.Span{Start: at, End: at + len(start)}, Text: Plain(start)}
}
