package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/profile"
)

// A Document is a config, with the position of each key and the faults found so far.
// A key is a dotted path, such as profiles.small.max or github[1].url.
type Document struct {
	File

	name      string // empty if it was made from flags
	path      Path   // of the file, if it is on this host
	remote    bool   // it comes from a repository
	positions map[string]position
	faults    []fault
	refused   map[string]bool

	extensions Extensions
}

// position is where a key is written: in a file, or on the command line.
type position struct {
	file         string // empty for the document's own
	line, column int
	flag         string
}

type fault struct {
	position
	key, problem string
}

func newDocument(name string) *Document {
	return &Document{name: name, positions: map[string]position{"": {line: 1, column: 1}}, refused: map[string]bool{}}
}

// Name returns the file's path as it was given, or "" for a config made from flags.
func (d *Document) Name() string { return d.name }

// Path returns the file's absolute path, or "" for a config made from flags.
func (d *Document) Path() Path { return d.path }

// FlagFor returns the flag that stands for a key, such as --max, or "" if the command has none.
func (d *Document) FlagFor(key string) string { return d.positions[key].flag }

// Refuse records a fault. The problem is printed after the key, so it starts with a verb.
// A key that is not in the file is reported at the position of its nearest parent.
func (d *Document) Refuse(key, problem string) {
	parent := key
	for {
		if at, ok := d.positions[parent]; ok {
			d.refuseAt(at, key, problem)
			return
		}
		parent = parentKey(parent)
	}
}

// refuseMissing records that a key is missing, unless an earlier fault explains why.
func (d *Document) refuseMissing(key, problem string) {
	if !d.HasFault(key) {
		d.Refuse(key, problem)
	}
}

// AddError records an error from the library, which may join several, as faults of the keys that caused it.
// A [*profile.FieldError] names its key. Any other error may start with the name of a key inside the
// given one. Otherwise it is a fault of the given key.
func (d *Document) AddError(key string, err error) {
	if err == nil {
		return
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			d.AddError(key, each)
		}
		return
	}
	if field, ok := errors.AsType[*profile.FieldError](err); ok {
		key := joinKey(ProfileKey(field.Profile), field.Field)
		if list, inner, ok := strings.Cut(key, "[0]"); ok && d.positions[list+"[0]"] == (position{}) {
			key = list + inner // a list's only item has no index
		}
		d.Refuse(key, field.Problem)
		return
	}
	first, problem, _ := strings.Cut(err.Error(), " ")
	// A short form, such as a cache's path alone, writes only the key's parent.
	for parent := first; parent != ""; parent = parentKey(parent) {
		if _, written := d.positions[joinKey(key, parent)]; written {
			d.Refuse(joinKey(key, first), problem)
			return
		}
	}
	d.Refuse(key, "is not usable: "+err.Error())
}

func (d *Document) refuseAt(at position, key, problem string) {
	d.faults = append(d.faults, fault{at, key, problem})
	for ; key != ""; key = parentKey(key) {
		d.refused[key] = true
	}
}

// HasFault reports whether the key, or one inside it, has been refused. Callers
// use it to avoid reporting the effects of that key's missing value.
func (d *Document) HasFault(key string) bool { return d.refused[key] }

// Err returns nil, or the faults in the order of the file, one to a line, up to a limit.
func (d *Document) Err() error {
	faults := slices.Clone(d.faults)
	slices.SortStableFunc(faults, func(a, b fault) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column))
	})
	var errs []error
	seen := map[fault]bool{}
	for _, f := range faults {
		// A mistake under an anchor is one mistake, however many profiles use it.
		same := fault{position: f.position, problem: f.problem}
		if seen[same] {
			continue
		}
		seen[same] = true
		if len(errs) == maxFaults {
			same.problem = fmt.Sprintf("has more errors than the %d above: fix those first, or check that it is the right file", maxFaults)
			return errors.Join(append(errs, errors.New(d.formatFault(same)))...)
		}
		errs = append(errs, errors.New(redact.Secrets(d.formatFault(f))))
	}
	return errors.Join(errs...)
}

func (d *Document) formatFault(f fault) string {
	switch {
	case f.flag != "":
		return f.flag + " " + f.problem
	case d.name == "" && f.file == "":
		return cmp.Or(f.key, "the command line") + " " + f.problem
	}
	key := strconv.Quote(cmp.Or(f.key, "the file"))
	return fmt.Sprintf("%s:%d:%d: %.200s %s", cmp.Or(f.file, d.name), f.line, f.column, key[1:len(key)-1], f.problem)
}

// ProfileKey returns the key of a profile.
func ProfileKey(name string) string { return "profiles." + name }

func joinKey(key, inner string) string {
	if key == "" || inner == "" {
		return key + inner
	}
	return key + "." + inner
}

// itemKey returns the key of an item in a list of that length.
func itemKey(key string, i, length int) string {
	if length == 1 {
		return key
	}
	return fmt.Sprintf("%s[%d]", key, i)
}

func parentKey(key string) string { return key[:max(strings.LastIndexAny(key, ".["), 0)] }

// Clone returns a copy to which profiles and faults can be added without changing this one.
func (d *Document) Clone() *Document {
	c := *d
	c.Profiles = slices.Clip(d.Profiles)
	c.faults = slices.Clip(d.faults)
	c.positions = maps.Clone(d.positions)
	c.refused = maps.Clone(d.refused)
	return &c
}
