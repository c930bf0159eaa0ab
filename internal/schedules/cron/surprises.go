package cron

import (
	"strconv"
	"strings"
	"time"
)

// BothDayFields reports whether both day fields are restricted as written. Unlike [Expr.EitherDay],
// it also holds if one of them lists every day, which makes the other count for nothing.
func (e Expr) BothDayFields() bool {
	parts := strings.Fields(e.strict)
	return len(parts) == len(fields) && restricted(parts[2]) && restricted(parts[4])
}

// An UnevenStep is a step such as */45, which reads as an interval but does not divide its field.
type UnevenStep struct {
	// Text is the field as it was typed.
	Text string
	// Unit is what the field counts, and Period is when it starts over: "minute" and "hour".
	Unit, Period string
	Step         int
}

// UnevenSteps returns the fields that are one such step. A step with a range says where it ends, and is not one.
// It takes a cron as it was typed, because an [Expr] does not keep a step that is larger than its field.
func UnevenSteps(typed string) (steps []UnevenStep) {
	parts := strings.Fields(typed)
	if len(parts) != len(fields) {
		return nil
	}
	units := [...]string{"minute", "hour", "day", "month", "day"}
	periods := [...]string{"hour", "day", "month", "year", "week"}
	for i, text := range parts {
		step := openStep(text)
		size := fields[i].last - fields[i].first + 1
		if step > 1 && size%step != 0 {
			steps = append(steps, UnevenStep{Text: text, Unit: units[i], Period: periods[i], Step: step})
		}
	}
	return steps
}

// openStep returns n of a field that is */n or a/n, and otherwise zero.
func openStep(field string) int {
	if strings.ContainsAny(field, ",-") {
		return 0
	}
	_, text, _ := strings.Cut(field, "/")
	step, _ := strconv.Atoi(text)
	return step
}

// WildcardUnderStep returns the name of a field that is * below a step of days or months, or "".
// "17 3 * */3 *" reads as once a quarter, and fires on every day of four months.
func (e Expr) WildcardUnderStep() string {
	switch parts := strings.Fields(e.strict); {
	case len(parts) != len(fields):
		return ""
	case openStep(parts[3]) > 1 && parts[2] == "*" && parts[4] == "*":
		return dayField.name
	case openStep(parts[2]) > 1 && parts[1] == "*":
		return hourField.name
	}
	return ""
}

// ShortMonths says in words which months of e are too short for all of its days, or returns "".
// A cron for February alone can only mean leap years by its 29th.
func (e Expr) ShortMonths() string {
	days := e.days.values()
	if e.either || len(days) == 0 || e.months == 1<<time.February {
		return ""
	}
	const commonYear = 2001
	var short set
	for _, month := range e.months.values() {
		length := time.Date(commonYear, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
		if days[0] > length {
			short |= 1 << month
		}
	}
	switch {
	case short == 0:
		return ""
	case days[0] == 29:
		return "February, except in leap years"
	}
	return short.words(func(m int) string { return time.Month(m).String() })
}
