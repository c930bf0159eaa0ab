package cron

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Words says in English when e fires, such as "at 08:51 on Thursday". It names no zone.
//
// It describes the times and not the spelling: */7 is not "every 7 minutes", as it starts over each hour.
func (e Expr) Words() string {
	if e.Never() {
		return "never, as the date does not exist"
	}
	times := e.timeWords()
	days := e.dayWords()
	if days == "" && !e.Hourly() && strings.Contains(times, ":") {
		days = "every day"
	}
	return strings.TrimSpace(times + " " + days)
}

func (e Expr) timeWords() string {
	times := e.timesOfDay()
	first, last := times[0], times[len(times)-1]
	step := evenStep(times)
	allDay := last+step == first+day
	switch few := len(times) <= 4; {
	case e.Hourly() && step == time.Hour:
		return fmt.Sprintf("every hour at :%02d", int(first.Minutes()))
	case !few && allDay && first == 0:
		return every(step)
	case !few && step != 0:
		return fmt.Sprintf("%s from %s to %s", every(step), clock(first), clock(last))
	case len(times) <= 8:
		var clocks []string
		for _, t := range times {
			clocks = append(clocks, clock(t))
		}
		return "at " + and(clocks)
	}
	minutes := e.minutes.words(func(m int) string { return fmt.Sprintf(":%02d", m) })
	if e.Hourly() {
		return "at " + minutes + " of every hour"
	}
	return "at " + minutes + " of " + plural("hour", e.hours) + " " + e.hours.words(strconv.Itoa)
}

// dayWords is empty for every day.
func (e Expr) dayWords() string {
	months, inMonths := "every month", ""
	if e.months != monthField.all() {
		months = e.months.words(func(m int) string { return time.Month(m).String() })
		inMonths = " in " + months
	}
	dates := "on the " + e.days.words(ordinal) + " of " + months
	weekdays := "on " + e.weekdays.words(func(d int) string { return time.Weekday(d).String() }) + inMonths
	switch {
	case e.either:
		return dates + ", and also " + weekdays
	case e.days != dayField.all():
		return dates
	case e.weekdays != weekdayField.all():
		return weekdays
	case inMonths != "":
		return "every day" + inMonths
	}
	return ""
}

// evenStep is the distance between times that are evenly spaced, and otherwise zero.
func evenStep(times []time.Duration) (step time.Duration) {
	for i := 1; i < len(times); i++ {
		step = times[i] - times[i-1]
		if step != times[1]-times[0] {
			return 0
		}
	}
	return step
}

func every(step time.Duration) string {
	unit := "minute"
	n := step / time.Minute
	if step%time.Hour == 0 {
		unit = "hour"
		n = step / time.Hour
	}
	if n == 1 {
		return "every " + unit
	}
	return fmt.Sprintf("every %d %ss", n, unit)
}

func clock(t time.Duration) string { return time.Time{}.Add(t).Format("15:04") }

// words lists the values, with three or more in a row as a range.
func (s set) words(name func(int) string) string {
	var parts []string
	for values := s.values(); len(values) > 0; {
		run := 1
		for s.has(values[0] + run) {
			run++
		}
		if run < 3 {
			parts = append(parts, name(values[0]))
			values = values[1:]
		} else {
			parts = append(parts, name(values[0])+" to "+name(values[run-1]))
			values = values[run:]
		}
	}
	return and(parts)
}

func and(parts []string) string {
	last := len(parts) - 1
	if last == 0 {
		return parts[0]
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}

func plural(noun string, s set) string {
	if len(s.values()) == 1 {
		return noun
	}
	return noun + "s"
}

func ordinal(n int) string {
	suffix := "th"
	if ones := n % 10; ones >= 1 && ones <= 3 && n/10 != 1 {
		suffix = []string{"st", "nd", "rd"}[ones-1]
	}
	return strconv.Itoa(n) + suffix
}
