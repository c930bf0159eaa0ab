// Package compat holds what PitCrew has published to the records in its records
// folder. It derives each surface from the code, for tests to check.
package compat

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// recordVariable, when set, has additions written to the records.
const recordVariable = "PITCREW_RECORD"

// A verdict is how a surface differs from its record.
type verdict struct{ broken, added []string }

// A judge compares the text of a record with what would be recorded today.
type judge func(recorded, current string) (verdict, error)

// Check holds a surface to the record of that name. Each line is a promise of
// its own, so a line that is gone is a break, and a new one is an addition.
func (m *Module) Check(name string, lines []string) error {
	if len(lines) == 0 {
		return fmt.Errorf("nothing was found for %s: mend what derives it", name)
	}
	current := strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n") + "\n"
	return m.hold(name, current, judgeLines)
}

func judgeLines(recorded, current string) (verdict, error) {
	return verdict{broken: missing(recorded, current), added: missing(current, recorded)}, nil
}

// missing returns the lines of a text that the other lacks.
func missing(text, other string) (lines []string) {
	has := map[string]bool{}
	for line := range strings.Lines(other) {
		has[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !has[line] {
			lines = append(lines, line)
		}
	}
	return lines
}

func (m *Module) hold(name, current string, compare judge) error {
	file := filepath.Join("internal", "testing", "compat", "records", name+".txt")
	recorded, err := os.ReadFile(filepath.Join(m.dir, file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	v, err := compare(string(recorded), current)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", file, err)
	case len(v.broken) > 0:
		return fmt.Errorf("%s promises what is now removed or changed:%s%s\nrestore it, and add the new form beside it: see docs/compatibility.md",
			file, bullets("-", v.broken), bullets("+", v.added))
	case os.Getenv(recordVariable) != "":
		return os.WriteFile(filepath.Join(m.dir, file), []byte(current), 0o644)
	case len(v.added) > 0:
		return fmt.Errorf("%s lacks what is new:%s\nif it is to be kept for good, run `.ci/compat record` and commit the result", file, bullets("+", v.added))
	}
	return nil
}

func bullets(mark string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "\n  %s %s", mark, line)
	}
	return text.String()
}
