package policy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/expression"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// PlaybookShell is the shell of every playbook's step.
const PlaybookShell = "bash"

// A Playbook is a script that the policy vouches for. Its callers choose only its inputs.
type Playbook struct {
	// Permissions are those that its job needs, by scope.
	Permissions map[string]string

	name   string
	run    string
	env    map[string]string
	inputs map[string]input
}

type input struct {
	// fallback is nil for an input that is required.
	fallback *string
	// pattern must match the whole value. Nil allows any.
	pattern *regexp.Regexp
}

func (in input) allows(value string) bool { return in.pattern == nil || in.pattern.MatchString(value) }

// Playbook returns the playbook that is registered under a name.
func (p *Policy) Playbook(name string) (Playbook, error) {
	book, ok := p.playbooks[name]
	if !ok {
		return Playbook{}, fmt.Errorf("playbook %q is not registered: %s has %s", name, Path, names(p.playbooks))
	}
	return book, nil
}

// Script is the run of the playbook's step. It starts in the workspace, so that no working-directory can turn
// a relative path into another program.
func (b Playbook) Script() string {
	return "cd \"$GITHUB_WORKSPACE\"\n" + strings.TrimSpace(b.run) + "\n"
}

// Env returns the env of the playbook's step, as a workflow says it: the playbook's own, and each input as literal text.
func (b Playbook) Env(inputs map[string]string) (map[string]string, error) {
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if _, ok := b.inputs[name]; !ok {
			return nil, fmt.Errorf("playbook %s has no input %q: it takes %s", b.name, name, names(b.inputs))
		}
	}
	env := map[string]string{}
	maps.Copy(env, b.env)
	for _, name := range slices.Sorted(maps.Keys(b.inputs)) {
		in := b.inputs[name]
		value, given := inputs[name]
		if !given {
			if in.fallback == nil {
				return nil, fmt.Errorf("playbook %s needs the input %s", b.name, name)
			}
			value = *in.fallback
		}
		if !in.allows(value) {
			return nil, fmt.Errorf("input %s of playbook %s is %q, and must match %s", name, b.name, value, in.pattern)
		}
		quoted, err := expression.Quote(value)
		if err != nil {
			return nil, fmt.Errorf("input %s of playbook %s %w", name, b.name, err)
		}
		env[variable(name)] = quoted
	}
	return env, nil
}

// checkCall says how a step that runs the playbook's script departs from a call of the playbook.
func (b Playbook) checkCall(f *workflow.File, job workflow.Job, step workflow.Step) error {
	if step.Shell.Text != PlaybookShell {
		return fmt.Errorf("playbook %s needs shell: %s", b.name, PlaybookShell)
	}
	env := map[string]string{}
	for _, pair := range slices.Concat(f.Env, job.Env, step.Env) {
		env[pair.Key] = pair.Value
	}
	inputs := map[string]string{}
	for name := range b.inputs {
		if value, ok := env[variable(name)]; ok {
			inputs[name], ok = expression.Unquote(value)
			if !ok {
				return fmt.Errorf("input %s of playbook %s is an expression, which cannot be checked", name, b.name)
			}
		}
	}
	want, err := b.Env(inputs)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(env)) {
		if _, ok := want[key]; !ok {
			return fmt.Errorf("playbook %s does not take the variable %s", b.name, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if got, ok := env[key]; !ok || got != want[key] {
			return fmt.Errorf("playbook %s needs %s set to %q", b.name, key, want[key])
		}
	}
	return nil
}

// variable names the environment variable that carries an input.
func variable(input string) string {
	return "INPUT_" + strings.ToUpper(strings.ReplaceAll(input, "-", "_"))
}

func names[V any](m map[string]V) string {
	if len(m) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(m)), ", ")
}
