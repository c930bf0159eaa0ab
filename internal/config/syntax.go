package config

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	syntaxForm    = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '([\w-]+)'`)
	indentingTab  = regexp.MustCompile(`(?m)^ *(\t)`)
	controlChar   = regexp.MustCompile(`([\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\x{fffe}\x{ffff}])`)
	oddSpace      = regexp.MustCompile(`^[^#"']*?([\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}])`)
	codeFence     = regexp.MustCompile("^(```)")
	firstWord     = regexp.MustCompile(`(\S)`)
)

// explainSyntax places and words an error of the YAML parser. The parser gives
// no column, and either no line or the one where the broken construct began.
func explainSyntax(err error, data []byte) (place, string) {
	line, cause := 1, err.Error()
	if parts := syntaxForm.FindStringSubmatch(cause); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		line, cause = max(line, 1), parts[2]
	}
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		at, _ := search(data, 1, regexp.MustCompile(`(\*)`+anchor[1]))
		return at, "uses an alias before any anchor of that name: define it with & further up, or put the value in quotes"
	}
	if strings.HasPrefix(cause, "control characters") {
		at, _ := search(data, 1, controlChar)
		return at, "holds a control character: remove it, and save the file as UTF-8 text"
	}
	tab, found := search(data, line, indentingTab)
	if found && (tab.line == line || strings.Contains(cause, "tab character")) {
		return tab, "is indented with a tab, which YAML forbids: use spaces"
	}
	if at, found := search(data, line, codeFence); found {
		return at, "has a Markdown code fence: remove the lines that start with ```"
	}
	if at, found := search(data, 1, oddSpace); found {
		return at, "has a no-break or other special space, as in text copied from a page: type a plain space"
	}
	at, _ := search(data, line, firstWord)
	return at, "is not valid YAML at or just after this line: " + cause + ": check the indentation, quotes and brackets"
}

// search returns the place of the pattern's first group, from a line onwards.
// If there is none, it returns the start of that line.
func search(data []byte, from int, pattern *regexp.Regexp) (at place, found bool) {
	for line := range bytes.Lines(data) {
		if at.line++; at.line < from {
			continue
		}
		if match := pattern.FindSubmatchIndex(line); match != nil {
			at.column = utf8.RuneCount(line[:match[2]]) + 1
			return at, true
		}
	}
	return place{line: from, column: 1}, false
}
