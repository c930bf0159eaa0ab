package draft

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/expression"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
)

// A Step is exactly one of a playbook, an action and a shell script.
type Step struct {
	// Name is what the run's log shows. It may be empty.
	Name string
	// Playbook is a name that the policy registers.
	Playbook string
	// Uses is an action: OWNER/NAME@REF, ./PATH or docker://IMAGE.
	Uses string
	// Run is a script for the runner's default shell.
	Run string
	// Inputs are a playbook's or an action's inputs, or a script's environment variables.
	Inputs map[string]string
	// Secrets are further inputs or variables, each with the name of the secret that fills it. A playbook takes none.
	Secrets map[string]string
}

var (
	usesForm     = regexp.MustCompile(`^([\w.-]+/[\w./-]+@[\w./+-]+|\./[\w./-]*|docker://[\w./:@-]+)$`)
	inputForm    = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	variableForm = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// A job collects steps and the permissions that they need. It keeps the first fault.
type job struct {
	steps       []*yaml.Node
	permissions map[string]string
	err         error
}

func (j *job) refuse(format string, args ...any) {
	if j.err == nil {
		j.err = fmt.Errorf(format, args...)
	}
}

// addPermissions never lowers a permission that the job has.
func (j *job) addPermissions(permissions map[string]string) {
	for _, scope := range slices.Sorted(maps.Keys(permissions)) {
		if err := policy.CheckPermission(scope, permissions[scope]); err != nil {
			j.refuse("%w", err)
		}
		if j.permissions[scope] != "write" {
			j.permissions[scope] = permissions[scope]
		}
	}
}

func (j *job) checkText(what, text string) {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		j.refuse("%s is not text: give UTF-8 with no NUL", what)
	}
}

// literal returns the value that GitHub reads as the text.
func (j *job) literal(what, text string) string {
	j.checkText(what, text)
	value, err := expression.Quote(text)
	if err != nil {
		j.refuse("%s %w", what, err)
	}
	return value
}

// push appends a step. Its values go under key, if there are any.
func (j *job) push(name, key string, values map[string]string, fields ...field) {
	if name != "" {
		fields = slices.Insert(fields, 0, field{"name", scalar(j.literal("a step's name", name))})
	}
	if len(values) > 0 {
		fields = append(fields, field{key, sorted(values)})
	}
	j.steps = append(j.steps, mapping(fields...))
}

func (j *job) checkout() {
	j.addPermissions(map[string]string{"contents": "read"})
	j.action(Step{Uses: policy.Checkout, Inputs: map[string]string{"persist-credentials": "false"}})
}

func (j *job) add(s Step, p *policy.Policy) {
	switch {
	case s.Playbook != "" && s.Uses == "" && s.Run == "":
		j.playbook(s, p)
	case s.Playbook == "" && s.Uses != "" && s.Run == "":
		j.action(s)
	case s.Playbook == "" && s.Uses == "" && strings.TrimSpace(s.Run) != "":
		j.shell(s)
	default:
		j.refuse("a step needs exactly one of a playbook, an action and a shell script")
	}
}

func (j *job) playbook(s Step, p *policy.Policy) {
	book, err := p.Playbook(s.Playbook)
	if err != nil {
		j.refuse("%w", err)
		return
	}
	if len(s.Secrets) > 0 {
		j.refuse("playbook %s does not accept secrets from its caller: name them under its env in %s", s.Playbook, policy.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Inputs)) {
		j.checkText(fmt.Sprintf("input %q", name), s.Inputs[name])
	}
	env, err := book.Env(s.Inputs)
	if err != nil {
		j.refuse("%w", err)
	}
	j.addPermissions(book.Permissions)
	j.push(cmp.Or(s.Name, "Playbook "+s.Playbook), "env", env, field{"shell", scalar(policy.PlaybookShell)}, field{"run", scalar(book.Script())})
}

func (j *job) action(s Step) {
	if !usesForm.MatchString(s.Uses) {
		j.refuse("%q is not an action: write OWNER/NAME@REF, ./PATH or docker://IMAGE", s.Uses)
	}
	j.push(s.Name, "with", j.values(s, inputForm), field{"uses", scalar(s.Uses)})
}

// shell drops the marks of a script that was saved on Windows, which a shell would take for part of a command.
func (j *job) shell(s Step) {
	script := strings.ReplaceAll(strings.TrimPrefix(s.Run, "\ufeff"), "\r\n", "\n")
	j.push(s.Name, "env", j.values(s, variableForm), field{"run", scalar(j.literal("a shell script", script))})
}

// values merges a step's inputs and secrets. GitHub ignores the case of their names.
func (j *job) values(s Step, form *regexp.Regexp) map[string]string {
	values := map[string]string{}
	seen := map[string]bool{}
	set := func(name, value string) {
		if !form.MatchString(name) {
			j.refuse("%q cannot name an input or a variable: use letters, digits and underscores", name)
		}
		if seen[strings.ToLower(name)] {
			j.refuse("a step sets %q twice: keep one", name)
		}
		values[name] = value
		seen[strings.ToLower(name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(s.Inputs)) {
		set(name, j.literal(fmt.Sprintf("the value of %q", name), s.Inputs[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Secrets)) {
		if !variableForm.MatchString(s.Secrets[name]) {
			j.refuse("the secret for %q is not a valid secret name: give its name, not its value", name)
		}
		set(name, "${{ secrets."+s.Secrets[name]+" }}")
	}
	return values
}
