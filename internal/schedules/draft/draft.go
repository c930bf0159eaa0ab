// Package draft writes new scheduled workflows. The same values always give the same bytes.
package draft

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

const (
	defaultTimeout = 30
	// maxTimeout is the five days after which GitHub ends a job on a self-hosted runner.
	maxTimeout = 5 * 24 * 60
)

// Spec describes a new workflow. All of its text is literal: none becomes an expression.
type Spec struct {
	// Name is the file's name without its extension. It also chooses the minute and names the concurrency group.
	Name string
	// Title is the name that GitHub shows. Empty means Name.
	Title string
	// Cron is moved off a round minute, as by [Spread], unless KeepMinute is set.
	Cron       string
	KeepMinute bool
	// Timezone is an IANA name. Empty means UTC.
	Timezone string
	// Profile is the label for runs-on.
	Profile  string
	Metadata workflow.Metadata
	// TimeoutMinutes limits a run. Zero means 30.
	TimeoutMinutes int
	// Permissions are "read" or "write" by scope, on top of what checkout, sign-in and playbooks need.
	Permissions map[string]string
	// AWS, GCP and Azure each add a sign-in by OIDC. Nil means none.
	AWS   *AWS
	GCP   *GCP
	Azure *Azure
	// Steps run after checkout and sign-in.
	Steps []Step
}

var (
	nameForm  = regexp.MustCompile(`^[A-Za-z0-9][\w-]*(\.[\w-]+)*$`)
	labelForm = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
)

// Workflow returns the file for a spec. The policy supplies the playbooks; whether it allows the result is for
// [policy.Policy.Check] to say.
func Workflow(spec Spec, p *policy.Policy) ([]byte, error) {
	if len(spec.Steps) == 0 {
		return nil, errors.New("the workflow has no steps: give a playbook, an action or a shell script")
	}
	j := &job{permissions: map[string]string{}}
	j.checkout()
	j.signIn(spec)
	for _, step := range spec.Steps {
		j.add(step, p)
	}
	return render(spec, j)
}

func (s Spec) check() error {
	switch {
	case !nameForm.MatchString(s.Name) || len(s.Name) > 100:
		return fmt.Errorf("name %q cannot name a workflow file: use up to 100 letters, digits, dots, dashes and underscores", s.Name)
	case !labelForm.MatchString(s.Profile):
		return fmt.Errorf("profile %q is not a runner label: give a profile's name, such as linux-small", s.Profile)
	case s.TimeoutMinutes < 0 || s.TimeoutMinutes > maxTimeout:
		return fmt.Errorf("a timeout of %d minutes is out of range: give 1 to %d", s.TimeoutMinutes, maxTimeout)
	}
	return nil
}

// entry returns the item of on.schedule.
func (s Spec) entry() (*yaml.Node, error) {
	expr, err := cron.Parse(s.Cron)
	if err != nil {
		return nil, err
	}
	if gap, fires := expr.ShortestGap(); !fires {
		return nil, fmt.Errorf("cron %q names a date that does not exist: check its day and month", s.Cron)
	} else if gap < cron.ShortestInterval {
		return nil, fmt.Errorf("cron %q fires more often than GitHub allows: leave 5 minutes between runs", s.Cron)
	}
	text := expr.String()
	if !s.KeepMinute {
		text = Spread(expr, s.Name)
	}
	entry := mapping(field{"cron", quoted(text)})
	if zone := strings.TrimSpace(s.Timezone); zone != "" && !strings.EqualFold(zone, "UTC") {
		if _, err := cron.Zone(zone); err != nil {
			return nil, err
		}
		put(entry, "timezone", scalar(zone))
	}
	return entry, nil
}

func render(spec Spec, j *job) ([]byte, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	entry, err := spec.entry()
	if err != nil {
		return nil, err
	}
	j.addPermissions(spec.Permissions)
	root := mapping(
		field{"name", scalar(j.literal("the title", cmp.Or(spec.Title, spec.Name)))},
		field{"on", mapping(field{"schedule", sequence(entry)}, field{"workflow_dispatch", bare("")})},
		field{"permissions", mapping()},
		field{"concurrency", mapping(field{"group", scalar("schedule-" + spec.Name)}, field{"cancel-in-progress", bare("false")})},
		field{"jobs", mapping(field{"run", mapping(
			field{"runs-on", scalar(spec.Profile)},
			field{"timeout-minutes", bare(strconv.Itoa(cmp.Or(spec.TimeoutMinutes, defaultTimeout)))},
			field{"permissions", sorted(j.permissions)},
			field{"steps", sequence(j.steps...)},
		)})},
	)
	if j.err != nil {
		return nil, j.err
	}
	file := bytes.NewBufferString(spec.Metadata.Comments())
	encoder := yaml.NewEncoder(file)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, fmt.Errorf("write workflow: %w", err)
	}
	if err := readsBack(file.Bytes(), spec.Metadata); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// readsBack refuses a file that is too large to read, or whose comments would not say what was asked.
func readsBack(file []byte, want workflow.Metadata) error {
	f, err := workflow.Parse(file)
	if err != nil {
		return fmt.Errorf("new workflow: %w", err)
	}
	for _, key := range workflow.MetadataKeys() {
		if f.Metadata.Text(key) != want.Text(key) {
			return fmt.Errorf("%s %q does not fit in a comment: use plain text on one line", key, want.Text(key))
		}
	}
	return nil
}
