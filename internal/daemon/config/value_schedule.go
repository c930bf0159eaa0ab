package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const wholeDay = 24 * time.Hour

// Days is written as a day, a range such as mon-fri, or several of those with commas between.
type Days []time.Weekday

// rangeSeparator matches the text between the ends of a range.
var rangeSeparator = regexp.MustCompile(`\s*(?:[-–—]|\.\.)\s*|\s+to\s+`)

func (d *Days) parse(text string, _ Dirs) error {
	var days Days
	for part := range strings.SplitSeq(strings.ToLower(text), ",") {
		part = strings.TrimSpace(part)
		switch strings.TrimSuffix(part, "s") {
		case "weekday":
			part = "mon-fri"
		case "weekend":
			part = "sat-sun"
		}
		ends := rangeSeparator.Split(part, 2)
		first, firstOK := weekday(ends[0])
		last, lastOK := weekday(ends[len(ends)-1])
		if !firstOK || !lastOK {
			return fmt.Errorf("is %s, which is not a day: write one in English, such as monday or mon, or a range such as mon-fri", quote(text))
		}
		for day := first; day != last; day = (day + 1) % 7 {
			days = append(days, day)
		}
		days = append(days, last)
	}
	*d = days
	return nil
}

// weekday returns the day whose name starts with two or more letters.
func weekday(name string) (time.Weekday, bool) {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "."), "s")
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(name) >= 2 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day, true
		}
	}
	return 0, false
}

// Hours is written as ["8:00", "19:00"] or as 8:00-19:00.
type Hours struct{ From, To time.Duration }

const hoursAdvice = `write a start and an end on a 24-hour clock, as in 8:00-19:00 or ["8:00", "19:00"]`

func (h *Hours) read(d *decoder, key string, n *yaml.Node) {
	var ends []string
	for _, each := range items(n) {
		ends = append(ends, rangeSeparator.Split(strings.TrimSpace(resolveAlias(each).Value), 3)...)
	}
	if len(ends) != 2 {
		d.Refuse(key, "is not one range of times: "+hoursAdvice+", and give a second range a window of its own")
		return
	}
	var times [2]time.Duration
	for i, end := range ends {
		var ok bool
		times[i], ok = timeOfDay(end)
		if !ok {
			d.Refuse(key, fmt.Sprintf("has %s, which is not a time from 0:00 to 24:00: %s", quote(end), hoursAdvice))
			return
		}
	}
	switch from, to := times[0], times[1]; from {
	case wholeDay:
		d.Refuse(key, "starts at 24:00, which is the next day: write 0:00, and name that day")
	case to:
		d.Refuse(key, "starts and ends at the same time: write 0:00-24:00 for a whole day")
	default:
		*h = Hours{from, to}
	}
}

var timePattern = regexp.MustCompile(`^(\d{1,2}):([0-5]\d)(?::00)?$`)

func timeOfDay(text string) (time.Duration, bool) {
	parts := timePattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	hour, _ := strconv.Atoi(parts[1])
	minute, _ := strconv.Atoi(parts[2])
	since := time.Duration(hour*60+minute) * time.Minute
	return since, since <= wholeDay
}
