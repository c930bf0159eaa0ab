package config

import (
	"bytes"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	syntaxErrorPattern = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor      = regexp.MustCompile(`^unknown anchor '([\w-]+)'`)
	indentingTab       = regexp.MustCompile(`(?m)^ *(\t)`)
	controlChar        = regexp.MustCompile(`([\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\x{fffe}\x{ffff}])`)
	oddSpace           = regexp.MustCompile(`^[^#"']*?(` + oddSpaces + `)`)
	notUTF8            = regexp.MustCompile(`^[^#"']*?(\x{fffd})`)
	conflictMark       = regexp.MustCompile(`^(<{7}|>{7}) `)
	codeFence          = regexp.MustCompile("^(```)")
	firstWord          = regexp.MustCompile(`(\S)`)
)

// explainSyntax returns the position of a YAML parser error, and a clearer message. The parser gives
// no column, and either no line or the one where the broken construct began.
func explainSyntax(err error, data []byte) (position, string) {
	line := 1
	cause := err.Error()
	if parts := syntaxErrorPattern.FindStringSubmatch(cause); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		line = max(line, 1)
		cause = parts[2]
	}
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		at, _ := findPattern(data, 1, regexp.MustCompile(`(\*)`+anchor[1]))
		return at, "uses an alias before any anchor of that name: define it with & further up, or put the value in quotes"
	}
	if strings.HasPrefix(cause, "control characters") {
		at, _ := findPattern(data, 1, controlChar)
		return at, "holds a control character: remove it, and save the file as UTF-8 text"
	}
	tab, found := findPattern(data, line, indentingTab)
	if found && (tab.line == line || strings.Contains(cause, "tab character")) {
		return tab, "is indented with a tab, which YAML forbids: use spaces"
	}
	if at, found := findPattern(data, line, codeFence); found {
		return at, "has a Markdown code fence: remove the lines that start with ```"
	}
	if at, found := findPattern(data, 1, oddSpace); found {
		return at, oddSpaceProblem
	}
	if at, found := findPattern(data, 1, notUTF8); found {
		return at, notUTF8Problem
	}
	if at, found := findPattern(data, 1, conflictMark); found {
		return at, "has merge conflict markers: keep one side, and remove the markers"
	}
	if bytes.HasPrefix(data, []byte(`{\rtf`)) {
		return position{line: 1, column: 1}, "is rich text: save it as plain text"
	}
	problem := "is not valid YAML at or just after this line: " + cause + ": check the indentation, quotes and brackets"
	switch cause {
	case "could not find expected ':'":
		problem = "has a line that is not a key: write KEY: VALUE, with a plain colon and a space after it"
	case "found incompatible YAML document":
		problem = "has a %YAML line for a version that cannot be read: remove the line"
	case "did not find expected key", "did not find expected '-' indicator":
		line = firstLineToFail(data, err)
		problem = "has a line that does not fit those above it: check its indentation and quotes"
	}
	at, _ := findPattern(data, line, firstWord)
	return at, problem
}

// firstLineToFail returns the length, in lines, of the shortest start of the file that fails with the same error.
func firstLineToFail(data []byte, whole error) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(data) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		err := yaml.Unmarshal(data[:ends[i]], new(yaml.Node))
		return err != nil && err.Error() == whole.Error()
	})
}

// findPattern returns the position of the pattern's first group, from a line onwards.
// If there is none, it returns the start of that line.
func findPattern(data []byte, from int, pattern *regexp.Regexp) (at position, found bool) {
	for line := range bytes.Lines(data) {
		at.line++
		if at.line < from {
			continue
		}
		if match := pattern.FindSubmatchIndex(line); match != nil {
			at.column = utf8.RuneCount(line[:match[2]]) + 1
			return at, true
		}
	}
	return position{line: from, column: 1}, false
}
