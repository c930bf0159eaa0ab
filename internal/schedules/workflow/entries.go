package workflow

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
)

const byHand = "edit the file by hand, or ask to keep the comparisons as they are"

func (e *editor) schedule() *yaml.Node   { return follow(get(e.root, "on", "schedule")) }
func (e *editor) entry(i int) *yaml.Node { return follow(e.schedule().Content[i]) }
func (e *editor) wantSchedule() *meaning { return e.want.get("on").get("schedule") }

func (e *editor) needSchedule() error {
	if len(items(e.schedule())) == 0 {
		return errorAt(get(e.root, "on").Line, "the workflow has no schedule entries to edit")
	}
	return nil
}

// choose turns [Change.Entry] into an index.
func (e *editor) choose(number int) (int, error) {
	if err := e.needSchedule(); err != nil {
		return 0, err
	}
	entries := items(e.schedule())
	if number == 0 && len(entries) == 1 {
		return 0, nil
	}
	if number >= 1 && number <= len(entries) {
		return number - 1, nil
	}
	var choices []string
	for i, entry := range entries[:min(len(entries), 20)] {
		choices = append(choices, fmt.Sprintf("%d is %.80q", i+1, text(get(entry, "cron"))))
	}
	return 0, errorAt(e.schedule().Line, "choose one of the schedule's entries: %s", strings.Join(choices, ", "))
}

// countCron counts the entries that have a cron.
func (e *editor) countCron(cron string) (count int) {
	for _, entry := range items(e.schedule()) {
		if strings.EqualFold(text(get(entry, "cron")), cron) {
			count++
		}
	}
	return count
}

func (e *editor) needCron(i int) (*yaml.Node, error) {
	value := get(e.entry(i), "cron")
	if !is(value, yaml.ScalarNode) {
		return nil, errorAt(e.entry(i).Line, "the entry has no cron: remove it and add another")
	}
	return value, nil
}

// replace writes a cron or a zone in place of a scalar or an alias, in the same quotes.
func (d *document) replace(n *yaml.Node, value string) yamledit.Splice {
	s := d.Token(n)
	switch {
	case s.Start == s.End && strings.HasSuffix(d.Text[:s.Start], ":"):
		value = " '" + value + "'"
	case yamledit.IsBlockScalar(n):
	case n.Style&yaml.DoubleQuotedStyle != 0:
		value = `"` + value + `"`
	case n.Style&yaml.SingleQuotedStyle != 0, n.Kind == yaml.AliasNode, value[0] == '*', strings.Contains(value, ","):
		value = "'" + value + "'"
	}
	return yamledit.Splice{Span: s, Text: value}
}

// set gives another value to a key that an entry has.
func (e *editor) set(i int, key, value string) {
	n := get(e.entry(i), key)
	e.do(e.replace(n, value))
	if yamledit.IsBlockScalar(n) {
		value += n.Value[len(strings.TrimRight(n.Value, " \n")):]
	}
	e.wantSchedule().content[i].get(key).text = value
}

func (e *editor) setCron(i int, typed, strict string) error {
	value, err := e.needCron(i)
	old := text(value)
	if err != nil || old == typed || old == strict {
		return err
	}
	e.set(i, "cron", strict)
	if e.keepComparisons {
		return nil
	}
	return e.moveComparisons(old, strict)
}

// moveComparisons makes what ran for one cron run for another.
func (e *editor) moveComparisons(old, strict string) error {
	if err := e.checkNoHiddenUse(); err != nil {
		return err
	}
	if line := e.comparedAt(old); line != 0 && e.countCron(old) > 1 {
		return errorAt(line, "github.event.schedule is compared with %q, which two entries have: "+byHand, old)
	}
	// A comparison with a cron that no entry has is already broken, and the edit mends it.
	if line := max(e.comparedAt(old), e.comparedAt(strict)); line != 0 && e.countCron(strict) > 0 && !strings.EqualFold(old, strict) {
		return errorAt(line, "another entry has %q, so github.event.schedule could not tell them apart: choose another minute", strict)
	}
	e.do(recompare(e.Text, old, strict)...)
	e.want.rewrite(func(text string) string { return yamledit.Apply(text, recompare(text, old, strict)) })
	return nil
}

func (e *editor) checkNoHiddenUse() error {
	if line := opaqueUse(e.root, "", false); line != 0 {
		return errorAt(line, "github.event.schedule is used in a way that may depend on the cron's text, so the change could switch a job off: "+byHand)
	}
	return nil
}

// strictZone spells UTC in the way that actionlint accepts too.
func strictZone(name string) string {
	if name == "UTC" {
		return "Etc/UTC"
	}
	return name
}

func (e *editor) setTimezone(i int, name string) error {
	if _, err := e.needCron(i); err != nil {
		return err
	}
	entry := e.entry(i)
	old := get(entry, "timezone")
	if text(old) == name {
		return nil
	}
	name = strictZone(name)
	if old != nil {
		e.set(i, "timezone", name)
		return nil
	}
	switch end := e.End(entry.Content[len(entry.Content)-1]); {
	case !yamledit.IsFlow(entry):
		e.do(e.Below(end, entry.Content[0].Column-1, "timezone: "+name))
	case e.Bracketed(entry):
		e.do(yamledit.Insert(end, ", timezone: "+name))
	default:
		e.do(yamledit.Insert(e.Start(entry), "{"), yamledit.Insert(end, ", timezone: "+name+"}"))
	}
	e.wantSchedule().content[i].add("timezone", name)
	return nil
}

func (e *editor) removeTimezone(i int) error {
	entry := e.entry(i)
	key, value := lookup(entry, "timezone")
	if key == nil {
		return nil
	}
	if _, err := e.needCron(i); err != nil {
		return err
	}
	pair := yamledit.Span{Start: e.Start(key), End: e.End(value)}
	switch {
	case yamledit.IsFlow(entry):
		e.do(e.CutFromFlow(pair))
	case key == entry.Content[0] && strings.TrimSpace(e.Text[pair.End:max(pair.End, e.Start(entry.Content[2]))]) == "":
		e.do(yamledit.Splice{Span: yamledit.Span{Start: pair.Start, End: e.Start(entry.Content[2])}}) // the next key moves up to the dash
	default:
		e.do(e.Cut(pair))
	}
	want := e.wantSchedule().content[i]
	at := want.index("timezone")
	want.content = slices.Delete(want.content, at, at+2)
	return nil
}

func (e *editor) addEntry(cron, zone string) error {
	if err := e.needSchedule(); err != nil {
		return err
	}
	schedule := e.schedule()
	for _, entry := range schedule.Content {
		if text(get(entry, "cron")) == cron && strictZone(text(get(entry, "timezone"))) == strictZone(zone) {
			return nil
		}
	}
	last := schedule.Content[len(schedule.Content)-1]
	quote := "'"
	if model := get(last, "cron"); model != nil && model.Style&yaml.DoubleQuotedStyle != 0 {
		quote = `"`
	}
	want := &meaning{kind: yaml.MappingNode}
	keys := []string{"cron: " + quote + cron + quote}
	want.add("cron", cron)
	if zone != "" {
		want.add("timezone", strictZone(zone))
		keys = append(keys, "timezone: "+strictZone(zone))
	}
	if yamledit.IsFlow(schedule) {
		e.do(yamledit.Insert(e.End(last), ", {"+strings.Join(keys, ", ")+"}"))
	} else {
		lines := strings.Split("- "+strings.Join(keys, "\n  "), "\n")
		e.do(e.Below(e.End(last), len(e.Before(e.Content(schedule))), lines...))
	}
	e.wantSchedule().content = append(e.wantSchedule().content, want)
	return nil
}

func (e *editor) removeEntry(i int) error {
	schedule := e.schedule()
	entry := schedule.Content[i]
	if len(schedule.Content) == 1 {
		return errorAt(entry.Line, "this is the only entry: pause or delete the workflow instead")
	}
	if err := e.checkUnused(text(get(entry, "cron"))); err != nil && !e.keepComparisons {
		return err
	}
	whole := yamledit.Span{Start: e.Start(entry), End: e.End(entry)}
	if yamledit.IsFlow(schedule) {
		e.do(e.CutFromFlow(whole))
	} else {
		whole.Start = e.dash(whole.Start)
		e.do(e.Cut(whole))
	}
	e.wantSchedule().content = slices.Delete(e.wantSchedule().content, i, i+1)
	return nil
}

// checkUnused refuses to lose a cron that a job may wait for.
func (e *editor) checkUnused(cron string) error {
	if line := e.comparedAt(cron); line != 0 && e.countCron(cron) == 1 {
		return errorAt(line, "github.event.schedule is compared with %q, so removing that entry could switch a job off: "+byHand, cron)
	}
	return e.checkNoHiddenUse()
}

// dash finds the dash of the list item that starts at an offset, which may be on an earlier line.
func (e *editor) dash(at int) int {
	for n := e.LineAt(at); n >= 1; n-- {
		if rest := strings.TrimLeft(e.Line(n), " "); strings.HasPrefix(rest, "-") {
			return e.Lines[n-1].End - len(rest)
		}
	}
	return at
}
