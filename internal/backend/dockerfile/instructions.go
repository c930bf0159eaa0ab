package dockerfile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	escapeDirective = regexp.MustCompile("(?i)\\A(?:#.*=.*\\n)*?#\\s*escape\\s*=\\s*`")
	hereDocument    = regexp.MustCompile(`(?:^|\s)\d*<<-?\s*["']?([A-Za-z_][\w.-]*)`)
)

// An instruction is a line of a Dockerfile, joined with those that continue it.
type instruction struct {
	line            int    // where it starts, from 1
	verb            string // in upper case
	flags           []flag
	rest            string // what follows the flags
	hasHereDocument bool
}

type flag struct{ name, value string }

// escapeOf returns the character that continues a line and escapes another.
func escapeOf(text string) rune {
	if escapeDirective.MatchString(strings.TrimPrefix(text, byteOrderMark)) {
		return '`'
	}
	return '\\'
}

const byteOrderMark = "\ufeff"

// split returns the instructions of a Dockerfile. BuildKit's parser takes a shift such as
// $((1 << n)) for a here-document, and the classic builder does not.
func split(text string) []instruction {
	escape := string(escapeOf(text))
	lines := strings.Split(strings.TrimPrefix(text, byteOrderMark), "\n")
	var all []instruction
	for next := 0; next < len(lines); {
		if isBlank(lines[next]) {
			next++
			continue
		}
		joined, count := join(lines[next:], escape)
		in := parse(joined)
		in.line = next + 1
		next += count
		if in.verb == "RUN" || in.verb == "COPY" || in.verb == "ADD" {
			bodies := hereDocumentLines(in.rest, lines[next:])
			in.hasHereDocument = bodies > 0
			next += bodies
		}
		if in.verb != "" {
			all = append(all, in)
		}
	}
	return all
}

// isBlank reports whether a line is empty or a comment.
func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// join returns the first line with those that continue it, and how many lines that took.
func join(lines []string, escape string) (text string, count int) {
	var joined strings.Builder
	for _, line := range lines {
		count++
		if isBlank(line) {
			continue
		}
		part, continues := strings.CutSuffix(strings.TrimRight(line, " \t\r"), escape)
		joined.WriteString(part)
		if !continues {
			break
		}
	}
	return joined.String(), count
}

func parse(text string) instruction {
	verb, rest := cutWord(text)
	in := instruction{verb: strings.ToUpper(verb), rest: rest}
	for strings.HasPrefix(in.rest, "--") {
		var word string
		word, in.rest = cutWord(in.rest)
		if word == "--" {
			break
		}
		name, value, _ := strings.Cut(word[2:], "=")
		in.flags = append(in.flags, flag{name, value})
	}
	return in
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexAny(text, " \t")
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

// hereDocumentLines returns how many of the lines after a command belong to its
// here-documents. A << with no closing line is something else, such as a shift.
func hereDocumentLines(command string, after []string) (count int) {
	for _, opening := range hereDocument.FindAllStringSubmatch(command, -1) {
		count += 1 + slices.IndexFunc(after[count:], func(line string) bool { return strings.TrimSpace(line) == opening[1] })
	}
	return count
}

// flag returns a flag's value, or nothing if it is not given.
func (in instruction) flag(name string) string {
	for _, f := range in.flags {
		if f.name == name {
			return f.value
		}
	}
	return ""
}
