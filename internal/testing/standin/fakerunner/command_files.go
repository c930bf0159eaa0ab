package fakerunner

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// newCommandFiles makes the empty files that a step may write to, and returns their paths by variable.
func newCommandFiles(dir string) (map[string]string, error) {
	id := rand.Text()
	files := map[string]string{
		"GITHUB_ENV":          filepath.Join(dir, "set_env_"+id),
		"GITHUB_PATH":         filepath.Join(dir, "add_path_"+id),
		"GITHUB_OUTPUT":       filepath.Join(dir, "set_output_"+id),
		"GITHUB_STATE":        filepath.Join(dir, "save_state_"+id),
		"GITHUB_STEP_SUMMARY": filepath.Join(dir, "step_summary_"+id),
	}
	for _, file := range files {
		if err := os.WriteFile(file, nil, 0o666); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r *jobRun) readCommandFiles(files, state map[string]string, log *stepLog) error {
	dirs, err := os.ReadFile(files["GITHUB_PATH"])
	if err != nil {
		return err
	}
	for dir := range strings.SplitSeq(string(dirs), "\n") {
		if dir != "" {
			r.path = slices.Insert(r.path, 0, dir)
		}
	}
	written := map[string]map[string]string{}
	for _, variable := range []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_STATE"} {
		text, err := os.ReadFile(files[variable])
		if err != nil {
			return err
		}
		written[variable], err = parseAssignments(string(text))
		if err != nil {
			return fmt.Errorf("read %s: %w", variable, err)
		}
	}
	if _, ok := written["GITHUB_ENV"]["NODE_OPTIONS"]; ok {
		delete(written["GITHUB_ENV"], "NODE_OPTIONS")
		fmt.Fprintln(log, "##[error]NODE_OPTIONS cannot be set through GITHUB_ENV.")
	}
	maps.Copy(r.env, written["GITHUB_ENV"])
	if state != nil {
		maps.Copy(state, written["GITHUB_STATE"])
	}
	log.outputs = written["GITHUB_OUTPUT"]
	return nil
}

// parseAssignments reads lines of NAME=VALUE, and blocks that start with NAME<<END and stop at END.
func parseAssignments(text string) (map[string]string, error) {
	values := map[string]string{}
	lines := strings.Split(text, "\n")
	for len(lines) > 0 {
		line := lines[0]
		lines = lines[1:]
		name, value, isAssignment := strings.Cut(line, "=")
		switch {
		case line == "":
		case strings.Contains(name, "<<"):
			name, delimiter, _ := strings.Cut(line, "<<")
			end := slices.Index(lines, delimiter)
			if end < 0 {
				return nil, fmt.Errorf("the value of %s does not end with the line %q", name, delimiter)
			}
			values[name] = strings.Join(lines[:end], "\n")
			lines = lines[end+1:]
		case isAssignment:
			values[name] = value
		default:
			return nil, fmt.Errorf("%q is not NAME=VALUE", line)
		}
	}
	return values, nil
}
