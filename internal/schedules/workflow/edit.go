package workflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
	"github.com/pitcrew/pitcrew/internal/text/yamledit"
)

// Change is an edit of a workflow file. What is left zero stays as it is.
type Change struct {
	// Entry is the item of on.schedule that Cron, Timezone, RemoveTimezone and Remove apply to, counted
	// from 1, unreadable ones included. Zero means the only one.
	Entry          int
	Cron, Timezone string
	RemoveTimezone bool
	// Add appends an entry with Cron and Timezone instead. Remove removes the entry, unless no other is left.
	Add, Remove bool
	// KeepComparisons changes the entry alone, whatever the file does with github.event.schedule.
	KeepComparisons bool
	// Metadata has new values by key, as people type them. An empty one removes the comment.
	Metadata map[string]string
}

// Edit returns the file with a change made, and no other byte touched. If the file already says so,
// it comes back as it is. The result is parsed again, and refused unless the change is all that differs.
//
// Where github.event.schedule is compared with the old cron, the comparison changes with it.
// If that cannot be done with certainty, the edit is refused. [Change.KeepComparisons] turns off both.
func Edit(data []byte, change Change) ([]byte, error) {
	steps, err := change.steps()
	if err != nil {
		return nil, err
	}
	file, err := Parse(data)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		d, err := load(data)
		if err != nil {
			return nil, err
		}
		e := &editor{document: d, want: meaningOf(d.root), metadata: file.Metadata, keepComparisons: change.KeepComparisons}
		if err := step(e); err != nil {
			return nil, err
		}
		data = []byte(yamledit.Apply(d.Text, e.splices))
		file, err = e.verify(data)
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// An editor takes one step of an edit. The step says both how the text changes and what it must then mean.
type editor struct {
	*document
	splices  []yamledit.Splice
	want     *meaning
	metadata Metadata

	keepComparisons bool
}

func (e *editor) do(splices ...yamledit.Splice) { e.splices = append(e.splices, splices...) }

func (e *editor) verify(data []byte) (*File, error) {
	d, err := load(data)
	if err == nil && meaningOf(d.root).equal(e.want) {
		if file, err := Parse(data); err == nil && file.Metadata.Comments() == e.metadata.Comments() {
			return file, nil
		}
	}
	line := 1
	if len(e.splices) > 0 {
		line = e.LineAt(e.splices[0].Start)
	}
	return nil, errorAt(line, "this cannot be changed without changing something else, such as an alias or metadata on the same line: edit the file by hand")
}

func (c Change) steps() (steps []func(*editor) error, err error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	var expr cron.Expr
	if c.Cron != "" {
		expr, err = cron.Parse(c.Cron)
		if err != nil {
			return nil, err
		}
	}
	onEntry := func(step func(e *editor, i int) error) {
		steps = append(steps, func(e *editor) error {
			i, err := e.choose(c.Entry)
			if err != nil {
				return err
			}
			return step(e, i)
		})
	}
	switch {
	case c.Add:
		steps = append(steps, func(e *editor) error { return e.addEntry(expr.String(), c.Timezone) })
	case c.Remove:
		onEntry((*editor).removeEntry)
	case c.Cron != "":
		onEntry(func(e *editor, i int) error { return e.setCron(i, c.Cron, expr.String()) })
	}
	switch {
	case c.RemoveTimezone:
		onEntry((*editor).removeTimezone)
	case c.Timezone != "" && !c.Add:
		onEntry(func(e *editor, i int) error { return e.setTimezone(i, c.Timezone) })
	}
	for _, key := range metadataKeys {
		if value, ok := c.Metadata[key]; ok {
			steps = append(steps, func(e *editor) error { return e.setMetadata(key, value) })
		}
	}
	return steps, nil
}

func (c Change) check() error {
	for _, key := range slices.Sorted(maps.Keys(c.Metadata)) {
		if !slices.Contains(metadataKeys, key) {
			return fmt.Errorf("%q is not a metadata key: they are %s", key, strings.Join(metadataKeys, ", "))
		}
	}
	switch {
	case c.Remove && (c.Add || c.Cron != "" || c.Timezone != "" || c.RemoveTimezone):
		return errors.New("an entry cannot be both removed and changed")
	case c.RemoveTimezone && c.Timezone != "":
		return errors.New("a timezone cannot be both removed and set")
	case c.Add && (c.Cron == "" || c.Entry != 0 || c.RemoveTimezone):
		return errors.New("a new entry takes a cron, an optional timezone, and nothing else")
	case c.Entry != 0 && c.Cron == "" && c.Timezone == "" && !c.RemoveTimezone && !c.Remove:
		return errors.New("an entry was chosen, but nothing in it changes: metadata applies to the whole file")
	}
	_, err := cron.Zone(c.Timezone)
	return err
}

// setMetadata rewrites a key's first comment and removes its others, or adds one at the top.
func (e *editor) setMetadata(key, value string) error {
	comments, err := e.comments()
	if err != nil {
		return err
	}
	if strings.TrimSpace(value) == "" {
		e.metadata.clear(key)
	} else if err := e.metadata.Set(key, value); err != nil {
		return err
	}
	value = e.metadata.Text(key)
	written := value == ""
	addition := yamledit.Insert(e.Lines[0].Start, "# "+key+": "+value+e.Newline(0))
	for _, c := range comments {
		var old Metadata
		_ = old.Set(c.key, c.value) // a value that cannot be read stays empty, and so is rewritten
		switch {
		case c.key != key && c.line < e.root.Line:
			addition = e.Below(c.hash, 0, "# "+key+": "+value)
		case c.key != key:
		case written:
			start := c.hash - len(e.Before(c.hash)) + len(strings.TrimRight(e.Before(c.hash), " \t"))
			e.do(e.Cut(yamledit.Span{Start: start, End: e.LineEnd(c.hash)}))
		case old.Text(key) != value:
			e.do(e.rewrite(c, value))
			fallthrough
		default:
			written = true
		}
	}
	if !written {
		e.do(addition)
	}
	return nil
}

// rewrite gives a comment another value, and keeps an owner's @ where that is the file's habit.
func (e *editor) rewrite(c comment, value string) yamledit.Splice {
	if c.key == KeyOwner && strings.HasPrefix(c.value, "@") && !strings.ContainsAny(value, "@ ") {
		value = "@" + value
	}
	if c.value == "" && !strings.HasSuffix(e.Text[:c.at.Start], " ") {
		value = " " + value
	}
	return yamledit.Splice{Span: c.at, Text: value}
}

// A meaning is a YAML value with its aliases written out, and nothing of how it is spelt.
type meaning struct {
	kind    yaml.Kind
	text    string
	content []*meaning // a map's keys and values take turns
}

func meaningOf(n *yaml.Node) *meaning {
	n = follow(n)
	m := &meaning{kind: n.Kind, text: n.Value}
	for _, child := range n.Content {
		m.content = append(m.content, meaningOf(child))
	}
	return m
}

func (m *meaning) equal(other *meaning) bool {
	return m.kind == other.kind && m.text == other.text && slices.EqualFunc(m.content, other.content, (*meaning).equal)
}

// index returns the place in content of a key that m is known to have.
func (m *meaning) index(key string) (i int) {
	for m.content[i].text != key {
		i += 2
	}
	return i
}

func (m *meaning) get(key string) *meaning { return m.content[m.index(key)+1] }

func (m *meaning) add(key, value string) {
	m.content = append(m.content, &meaning{kind: yaml.ScalarNode, text: key}, &meaning{kind: yaml.ScalarNode, text: value})
}

func (m *meaning) rewrite(change func(string) string) {
	m.text = change(m.text)
	for _, child := range m.content {
		child.rewrite(change)
	}
}
