// Package cron reads the five-field expressions of GitHub's `on: schedule`, and says when they fire.
//
// It reads what GitHub's server runs, and writes what GitHub's stricter editor accepts too.
package cron

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/pasted"
)

// MaxLength is the most bytes that an expression may have.
const MaxLength = 1000

// Expr is a parsed expression. The zero value never fires.
type Expr struct {
	minutes, hours, days, months, weekdays set
	// either means that both day fields are restricted, so that a day needs to match only one.
	either bool
	strict string
}

// A set has a bit for each value of a field.
type set uint64

func span(first, last, step int) (s set) {
	for v := first; v <= last; v += step {
		s |= 1 << v
	}
	return s
}

func (s set) has(v int) bool { return s&(1<<v) != 0 }

func (s set) values() (values []int) {
	for ; s != 0; s &= s - 1 {
		values = append(values, bits.TrailingZeros64(uint64(s)))
	}
	return values
}

type field struct {
	name        string
	first, last int
	names       []string // of the values, from first
}

var (
	minuteField  = field{name: "minute", last: 59}
	hourField    = field{name: "hour", last: 23}
	dayField     = field{name: "day of month", first: 1, last: 31}
	monthField   = field{"month", 1, 12, []string{"JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"}}
	weekdayField = field{"day of week", 0, 6, []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}}

	fields = [...]field{minuteField, hourField, dayField, monthField, weekdayField}
)

func (f field) all() set { return span(f.first, f.last, 1) }

// Parse reads an expression. It allows any space around the fields, and a step larger than its field.
// The error quotes the expression.
//
// A day field is restricted unless it holds * or */1. If both are, either one is enough.
func Parse(text string) (Expr, error) {
	if len(text) > MaxLength {
		return Expr{}, fmt.Errorf("cron is %d bytes long, and the limit is %d", len(text), MaxLength)
	}
	if r, found := pasted.First(text); found {
		return Expr{}, fmt.Errorf("cron %q has %s", text, pasted.Describe(r))
	}
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
	if err := checkShape(parts); err != nil {
		return Expr{}, fmt.Errorf("cron %q: %w", text, err)
	}
	var sets [5]set
	for i, f := range fields {
		if err := pasted.CheckASCII(parts[i]); err != nil {
			return Expr{}, fmt.Errorf("cron %q: %s %w", text, f.name, err)
		}
		items := strings.Split(parts[i], ",")
		for j, item := range items {
			values, strict, err := f.item(item)
			if err != nil {
				return Expr{}, fmt.Errorf("cron %q: %s: %w", text, f.name, err)
			}
			sets[i] |= values
			items[j] = strict
		}
		parts[i] = strings.Join(items, ",")
	}
	e := Expr{
		minutes: sets[0], hours: sets[1], days: sets[2], months: sets[3], weekdays: sets[4],
		either: restricted(parts[2]) && restricted(parts[4]),
		strict: strings.Join(parts, " "),
	}
	if e.either && (e.days == dayField.all() || e.weekdays == weekdayField.all()) {
		e.days = dayField.all()
		e.weekdays = weekdayField.all()
		e.either = false
	}
	return e, nil
}

func restricted(field string) bool {
	return !slices.ContainsFunc(strings.Split(field, ","), func(item string) bool { return item == "*" || item == "*/1" })
}

func checkShape(parts []string) error {
	first := strings.Join(parts[:min(1, len(parts))], "")
	switch {
	case strings.HasPrefix(first, "@"):
		return errors.New(`GitHub does not support @ shortcuts: write five fields, such as "17 3 * * *" for every day at 03:17`)
	case strings.Contains(first, "TZ="):
		return errors.New("a time zone goes in the entry's timezone key")
	case len(parts) != 5:
		return fmt.Errorf("needs 5 fields (minute, hour, day of month, month, day of week), and has %d", len(parts))
	}
	return nil
}

// item reads one item of a list, and gives its values and its strict form.
func (f field) item(text string) (set, string, error) {
	base, stepText, stepped := strings.Cut(text, "/")
	first, last, err := f.bounds(base, stepped)
	if err != nil {
		return 0, "", err
	}
	if !stepped {
		return span(first, last, 1), text, nil
	}
	step, err := strconv.ParseUint(stepText, 10, 16)
	if err != nil || step == 0 {
		return 0, "", fmt.Errorf("step %q is not a number from 1 to %d", stepText, f.last)
	}
	if int(step) > f.last {
		return 1 << first, strconv.Itoa(first), nil
	}
	return span(first, last, int(step)), fmt.Sprintf("%s/%d", base, step), nil
}

func (f field) bounds(text string, stepped bool) (first, last int, err error) {
	if text == "*" {
		return f.first, f.last, nil
	}
	from, to, ranged := strings.Cut(text, "-")
	first, err = f.value(from)
	if err != nil {
		return 0, 0, err
	}
	switch {
	case ranged:
		last, err = f.value(to)
		if err == nil && last < first {
			err = fmt.Errorf("%s runs backward: write two ranges, such as %d-%d,%d-%d", text, first, f.last, f.first, last)
		}
		return first, last, err
	case stepped:
		return first, f.last, nil
	}
	return first, first, nil
}

func (f field) value(text string) (int, error) {
	if i := slices.Index(f.names, strings.ToUpper(text)); i >= 0 && len(text) == 3 {
		return f.first + i, nil
	}
	n, err := strconv.ParseUint(text, 10, 16)
	switch {
	case err == nil && int(n) >= f.first && int(n) <= f.last:
		return int(n), nil
	case n == 7 && f.name == weekdayField.name:
		return 0, errors.New("GitHub does not accept 7: Sunday is 0 or SUN")
	case text == "?":
		return 0, errors.New("GitHub does not accept ?: write *")
	case f.names != nil:
		return 0, fmt.Errorf("%q is not one of %d-%d or %s-%s", text, f.first, f.last, f.names[0], f.names[len(f.names)-1])
	}
	return 0, fmt.Errorf("%q is not one of %d-%d", text, f.first, f.last)
}

// String is the strict form, for writing: as it was typed, but with single spaces and no oversized step.
func (e Expr) String() string { return e.strict }

// Minutes lists the minutes of the hour at which e fires, in order.
func (e Expr) Minutes() []int { return e.minutes.values() }

// EitherDay reports whether both day fields are restricted, so that e fires on the days of each.
func (e Expr) EitherDay() bool { return e.either }
