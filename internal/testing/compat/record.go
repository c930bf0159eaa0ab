// Package compat compares what PitCrew publishes with the files in its records folder, so that nothing is added or
// removed by accident. It derives each surface from the code, for tests to check.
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

// recordVariable says which differences are written to the records. Empty means none.
const recordVariable = "PITCREW_RECORD"

// The values of recordVariable, which are the arguments of .ci/compat.
const (
	recordAdditions = "record"
	recordAll       = "break"
)

const adviceOnABreak = `If the released docs show it, restore it. Break it only where users gain, and give the upgrade step in CHANGELOG.md.
Keep no old form beside a new one. To record a break, or the loss of what no doc shows, run ` + "`.ci/compat break`."

// A difference is how a surface differs from its record.
type difference struct{ broken, added []string }

// A comparer compares the text of a record with what would be recorded today.
type comparer func(recorded, current string) (difference, error)

// Check compares a surface with the record of that name. A line that is gone is a break, and a new one is an addition.
func (m *Module) Check(name string, lines []string) error {
	if len(lines) == 0 {
		return fmt.Errorf("nothing was found for %s: mend what derives it", name)
	}
	current := strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n") + "\n"
	return m.checkRecord(name, current, compareLines)
}

func compareLines(recorded, current string) (difference, error) {
	return difference{broken: missing(recorded, current), added: missing(current, recorded)}, nil
}

// missing returns the lines of a text that the other lacks.
func missing(text, other string) (lines []string) {
	has := map[string]bool{}
	for line := range strings.Lines(other) {
		has[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !has[line] {
			lines = append(lines, line)
		}
	}
	return lines
}

func (m *Module) checkRecord(name, current string, compare comparer) error {
	file := filepath.Join("internal", "testing", "compat", "records", name+".txt")
	recorded, err := os.ReadFile(filepath.Join(m.dir, file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	diff, err := compare(string(recorded), current)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	switch mode := os.Getenv(recordVariable); {
	case len(diff.broken) > 0 && mode != recordAll:
		return fmt.Errorf("%s lists what is now removed or changed:%s%s\n%s", file, bullets("-", diff.broken), bullets("+", diff.added), adviceOnABreak)
	case mode == recordAdditions || mode == recordAll:
		return os.WriteFile(filepath.Join(m.dir, file), []byte(current), 0o644)
	case len(diff.added) > 0:
		return fmt.Errorf("%s lacks what is new:%s\nif users need it, run `.ci/compat record` and commit the result", file, bullets("+", diff.added))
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
