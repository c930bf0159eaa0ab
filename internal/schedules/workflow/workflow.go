// Package workflow reads what a workflow file says about its schedule, and edits it in place. It does no I/O.
//
// Lines count from 1.
package workflow

import (
	"fmt"
	"path"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
)

const (
	// Dir is the folder of a repository that has its workflows.
	Dir = ".github/workflows"
	// MaxSize is the most bytes that a workflow file may have.
	MaxSize = 1 << 20
)

// IsFileName reports whether a name has one of a workflow's extensions.
func IsFileName(name string) bool { return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" }

// File is a workflow file, with its aliases followed.
type File struct {
	Name string
	// Entries are the items of on.schedule that can be read. Each of the others is in Problems.
	Entries []Entry
	// ScheduleLine is the line of on.schedule. Zero means that the workflow has no schedule.
	ScheduleLine int
	// Triggers are the events under on, in file order.
	Triggers []Value
	// Dispatch says whether workflow_dispatch is one of them, and Inputs are its inputs.
	Dispatch bool
	Inputs   []Input
	Metadata Metadata
	// Permissions is nil when the key is absent.
	Permissions *Permissions
	Env         []Pair
	Concurrency bool
	Jobs        []Job
	// Comparisons are the texts that github.event.schedule is compared with.
	Comparisons []Value
	// Problems are the parts that cannot be read, in file order. A file with no schedule has only those that may hide one.
	Problems []Problem
}

// Entry is one item of on.schedule.
type Entry struct {
	// Cron is the text as YAML decodes it, spaces included.
	Cron string
	Expr cron.Expr
	// Timezone is empty when the key is absent. Zone is then UTC.
	Timezone string
	Zone     *time.Location
	// Line is the line of the cron.
	Line int
}

// Next returns the first time after the given one at which any entry fires. It is false if none ever does.
func (f *File) Next(after time.Time) (next time.Time, found bool) {
	for _, e := range f.Entries {
		if t, ok := e.Expr.Next(after, e.Zone); ok && (!found || t.Before(next)) {
			next = t
			found = true
		}
	}
	return next, found
}

// Input is an input of workflow_dispatch.
type Input struct {
	Name, Type, Default  string
	Required, HasDefault bool
	Options              []string
}

// Value is a scalar and its line. The zero value is an absent one.
type Value struct {
	Text string
	Line int
}

// Pair is a key of a map, its value if that is a scalar, and the key's line.
type Pair struct {
	Key, Value string
	Line       int
}

// Permissions is a permissions key.
type Permissions struct {
	Line int
	// All is the scalar form, read-all or write-all. It is empty for a map, which is in Scopes.
	All    string
	Scopes []Pair
}

// Job is one of a workflow's jobs.
type Job struct {
	ID   string
	Line int
	If   Value
	// RunsOn are the labels, and RunnerGroup the group. A label that is just ${{ matrix.KEY }} is
	// replaced by the values that the job's matrix lists for it.
	RunsOn      []Value
	RunnerGroup Value
	// Uses is the reusable workflow that the job calls.
	Uses Value
	// Images are those of the job's container and services.
	Images []Value
	// Permissions is nil when the key is absent.
	Permissions        *Permissions
	TimeoutMinutes     Value
	Concurrency        bool
	InheritsSecrets    bool
	Env, With, Secrets []Pair
	// Shell is defaults.run.shell, the job's or else the workflow's.
	Shell Value
	Steps []Step
}

// Step is one of a job's steps.
type Step struct {
	Line                 int
	Name                 string
	If, Uses, Run, Shell Value
	Env, With            []Pair
}

// Problem is a part of a file that cannot be read. The rest of the file is unaffected.
type Problem struct {
	Line int
	// Key is "cron", "timezone", "schedule", [KeyMisplaced], [KeyPasted], or a metadata key such as [KeyOwner].
	Key     string
	Message string
	// HidesSchedule says that the problem may be why the file has no schedule.
	HidesSchedule bool
}

// The keys of the problems that belong to no key of the file.
const (
	KeyMisplaced = "misplaced-cron"
	KeyPasted    = "pasted-character"
)

// Error says why a whole file cannot be read.
type Error struct {
	// Line is 1 if the fault has no line of its own.
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }
