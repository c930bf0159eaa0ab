package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
)

const (
	maxEntries = 1000
	// maxExpandedLabels is how many of a job's labels are looked up in its matrix. The rest stay as written.
	maxExpandedLabels = 16
)

// Parse reads a workflow file. Its error is an [*Error].
func Parse(data []byte) (*File, error) {
	f, err := parseFile(data)
	if err != nil {
		return nil, blamePasted(data, err)
	}
	return f, nil
}

func parseFile(data []byte) (*File, error) {
	d, err := load(data)
	if err != nil {
		return nil, err
	}
	f := &File{
		Name:        text(get(d.root, "name")),
		Permissions: readPermissions(d.root),
		Env:         readPairs(get(d.root, "env")),
		Concurrency: get(d.root, "concurrency") != nil,
		Comparisons: d.comparisons(),
	}
	on := get(d.root, "on")
	if on == nil {
		return nil, errorAt(d.root.Line, "the workflow has no \"on\" key, so nothing starts it")
	}
	if entries := items(get(on, "schedule")); len(entries) > maxEntries {
		return nil, errorAt(entries[maxEntries].Line, "the schedule has %d entries, and the limit is %d", len(entries), maxEntries)
	}
	f.readTriggers(on)
	shell := scalar(get(d.root, "defaults", "run", "shell"))
	for key, job := range pairs(get(d.root, "jobs")) {
		f.Jobs = append(f.Jobs, readJob(key, job, shell))
	}
	comments, err := d.comments()
	if err != nil {
		return nil, err
	}
	f.readMetadata(comments)
	f.findMisplaced(d.root)
	f.findPasted(d)
	if f.ScheduleLine == 0 {
		f.Problems = slices.DeleteFunc(f.Problems, func(p Problem) bool { return !p.HidesSchedule })
	}
	slices.SortStableFunc(f.Problems, func(a, b Problem) int { return a.Line - b.Line })
	return f, nil
}

func (f *File) problem(line int, key, format string, args ...any) {
	f.Problems = append(f.Problems, Problem{Line: line, Key: key, Message: fmt.Sprintf(format, args...)})
}

func (f *File) readTriggers(on *yaml.Node) {
	f.Triggers = scalars(on)
	for key := range pairs(on) {
		f.Triggers = append(f.Triggers, scalar(key))
	}
	for _, trigger := range f.Triggers {
		switch trigger.Text {
		case "workflow_dispatch":
			f.Dispatch = true
		case "schedule":
			f.ScheduleLine = trigger.Line
		}
	}
	for key, input := range pairs(get(on, "workflow_dispatch", "inputs")) {
		f.Inputs = append(f.Inputs, readInput(text(key), input))
	}
	entries := items(get(on, "schedule"))
	if f.ScheduleLine != 0 && len(entries) == 0 {
		f.problem(f.ScheduleLine, "schedule", "schedule needs a list of entries, such as - cron: '17 3 * * *'")
	}
	for _, entry := range entries {
		f.readEntry(entry)
	}
}

func (f *File) readEntry(n *yaml.Node) {
	expr := scalar(get(n, "cron"))
	timezone := get(n, "timezone")
	switch {
	case expr.Line == 0 && timezone != nil:
		f.problem(n.Line, "timezone", "timezone goes in the same entry as its cron, with no dash of its own")
		return
	case expr.Line == 0:
		f.problem(n.Line, "cron", "an entry needs a cron, such as - cron: '17 3 * * *'")
		return
	case timezone != nil && text(timezone) == "":
		f.problem(timezone.Line, "timezone", "timezone needs an IANA name, such as Europe/Berlin")
		return
	}
	for key := range pairs(n) {
		if name := text(key); name != "cron" && name != "timezone" {
			f.problem(key.Line, "schedule", "an entry takes only cron and timezone, not %.80q", name)
		}
	}
	e := Entry{Cron: expr.Text, Timezone: text(timezone), Line: expr.Line}
	var err error
	e.Expr, err = cron.Parse(e.Cron)
	if err != nil {
		f.problem(e.Line, "cron", "%v", err)
	} else if e.Zone, err = cron.Zone(e.Timezone); err != nil {
		f.problem(scalar(timezone).Line, "timezone", "%v", err)
	} else {
		f.Entries = append(f.Entries, e)
	}
}

func readInput(name string, n *yaml.Node) Input {
	fallback := scalar(get(n, "default"))
	input := Input{
		Name: name, Type: text(get(n, "type")), Required: strings.EqualFold(text(get(n, "required")), "true"),
		Default: fallback.Text, HasDefault: fallback.Line != 0,
	}
	for _, option := range items(get(n, "options")) {
		input.Options = append(input.Options, text(option))
	}
	return input
}

// readPairs reads a map. An expression in its place becomes the key of one pair, so that no check takes it for empty.
func readPairs(n *yaml.Node) (all []Pair) {
	if v := scalar(n); strings.Contains(v.Text, "${{") {
		return []Pair{{Key: v.Text, Line: v.Line}}
	}
	for key, value := range pairs(n) {
		all = append(all, Pair{text(key), text(value), key.Line})
	}
	return all
}

func readPermissions(parent *yaml.Node) *Permissions {
	key, value := lookup(parent, "permissions")
	if key == nil {
		return nil
	}
	return &Permissions{Line: key.Line, All: text(value), Scopes: readPairs(value)}
}

func readJob(key, n *yaml.Node, shell Value) Job {
	runsOn := get(n, "runs-on")
	job := Job{
		ID: text(key), Line: key.Line,
		If:              scalar(get(n, "if")),
		RunnerGroup:     scalar(get(runsOn, "group")),
		Uses:            scalar(get(n, "uses")),
		Images:          readImage(get(n, "container")),
		Permissions:     readPermissions(n),
		TimeoutMinutes:  scalar(get(n, "timeout-minutes")),
		Concurrency:     get(n, "concurrency") != nil,
		InheritsSecrets: text(get(n, "secrets")) == "inherit",
		Env:             readPairs(get(n, "env")),
		With:            readPairs(get(n, "with")),
		Secrets:         readPairs(get(n, "secrets")),
		Shell:           cmp.Or(scalar(get(n, "defaults", "run", "shell")), shell),
	}
	matrix := get(n, "strategy", "matrix")
	for i, label := range append(scalars(runsOn), scalars(get(runsOn, "labels"))...) {
		if i == maxExpandedLabels {
			matrix = nil
		}
		job.RunsOn = append(job.RunsOn, expand(label, matrix)...)
	}
	job.Images = append(job.Images, scalars(get(n, "services"))...)
	for _, service := range pairs(get(n, "services")) {
		job.Images = append(job.Images, readImage(service)...)
	}
	for _, step := range items(get(n, "steps")) {
		job.Steps = append(job.Steps, Step{
			Line: step.Line, Name: text(get(step, "name")),
			If: scalar(get(step, "if")), Uses: scalar(get(step, "uses")), Run: scalar(get(step, "run")), Shell: scalar(get(step, "shell")),
			Env: readPairs(get(step, "env")), With: readPairs(get(step, "with")),
		})
	}
	return job
}

func readImage(container *yaml.Node) []Value {
	return append(scalars(container), scalars(get(container, "image"))...)
}

// expand returns the labels that a matrix gives for ${{ matrix.KEY }}, or else the label itself.
func expand(label Value, matrix *yaml.Node) (labels []Value) {
	path, ok := strings.CutPrefix(strings.ReplaceAll(label.Text, " ", ""), "${{matrix.")
	if path, closed := strings.CutSuffix(path, "}}"); ok && closed {
		keys := strings.Split(path, ".")
		for _, value := range items(get(matrix, keys[0])) {
			labels = append(labels, scalars(get(value, keys[1:]...))...)
		}
		for _, extra := range items(get(matrix, "include")) {
			labels = append(labels, scalars(get(extra, keys...))...)
		}
	}
	if len(labels) == 0 {
		return []Value{label}
	}
	return labels
}
