package cron_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var wordings = map[string]string{
	"* * * * *":            "every minute",
	"*/10 * * * *":         "every 10 minutes",
	"3 */1 * * *":          "every hour at :03",
	"0 0/3 * * *":          "every 3 hours",
	"17 */4 * * *":         "every 4 hours from 00:17 to 20:17 every day",
	"17 */6 * * *":         "at 00:17, 06:17, 12:17 and 18:17 every day",
	"00 01 * * *":          "at 01:00 every day",
	"51 8 * * 4":           "at 08:51 on Thursday",
	"0 17 * * 1-5":         "at 17:00 on Monday to Friday",
	"*/30 8-23 * * 1-5":    "every 30 minutes from 08:00 to 23:30 on Monday to Friday",
	"*/25 * * * *":         "at :00, :25 and :50 of every hour",
	"0 */5 * * *":          "every 5 hours from 00:00 to 20:00 every day",
	"5-9,30 8-11 * * *":    "at :05 to :09 and :30 of hours 8 to 11 every day",
	"0 6 1,11,22 * *":      "at 06:00 on the 1st, 11th and 22nd of every month",
	"0 6 1 */3 *":          "at 06:00 on the 1st of January, April, July and October",
	"0 6 * 6-8 *":          "at 06:00 every day in June to August",
	"1 1 1 1 1":            "at 01:01 on the 1st of January, and also on Monday in January",
	"0 6 1-31 * 1":         "at 06:00 every day",
	"0 0 31 feb,apr,jun *": "never, as the date does not exist",
}

func TestWords(t *testing.T) {
	for text, want := range wordings {
		assert.Equal(t, want, parse(t, text).Words())
	}
}

var sentence = regexp.MustCompile(`^(?:every hour at :(?P<minute>\d+)` +
	`|every (?P<step>\d+ )?(?P<unit>minute|hour)s?(?: from (?P<from>\S+) to (?P<to>\S+))?` +
	`|at (?P<minutes>:.+?) of (?:every hour|hours? (?P<hours>.+?))` +
	`|at (?P<clocks>\d.+?))` +
	`(?: every day)?(?: on the (?P<dates>.+?) of (?:every month|(?P<of>.+?))(?:, and also)?)?(?: on (?P<weekdays>[A-Z].+?))?(?: in (?P<in>.+))?$`)

// A reading is the parts of a sentence, as a person would take them.
type reading []string

func (r reading) part(name string) string { return r[sentence.SubexpIndex(name)] }

func number(word string) (n int) {
	for i := range 12 {
		if word == time.Weekday(i).String() {
			return i
		} else if word == time.Month(i+1).String() {
			return i + 1
		}
	}
	for part := range strings.SplitSeq(strings.Trim(word, ":stndrh "), ":") {
		v, _ := strconv.Atoi(part)
		n = n*60 + v
	}
	return n
}

// listed reports whether a list such as "1 to 3, 5 and 9" has a value. An empty one has all.
func listed(list string, v int) bool {
	for item := range strings.SplitSeq(strings.ReplaceAll(list, " and ", ", "), ", ") {
		from, to, _ := strings.Cut(item, " to ")
		if item == "" || number(from) <= v && v <= number(cmp.Or(to, from)) {
			return true
		}
	}
	return false
}

func (r reading) at(minute int) bool {
	if unit := r.part("unit"); unit != "" {
		step := max(1, number(r.part("step"))) * map[string]int{"minute": 1, "hour": 60}[unit]
		from, to := number(r.part("from")), number(cmp.Or(r.part("to"), "23:59"))
		return from <= minute && minute <= to && (minute-from)%step == 0
	}
	return listed(r.part("clocks"), minute) && listed(r.part("minute")+r.part("minutes"), minute%60) && listed(r.part("hours"), minute/60)
}

func (r reading) onDay(t time.Time) bool {
	dates, weekdays := r.part("dates"), r.part("weekdays")
	return dates != "" && listed(dates, t.Day()) && listed(r.part("of"), int(t.Month())) ||
		(dates == "" || weekdays != "") && listed(weekdays, int(t.Weekday())) && listed(r.part("in"), int(t.Month()))
}

func TestWordsReadBackAsTheSameTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		m := randomModel(random, [5]float64{0.15, 0.3, 0.5, 0.5, 0.5})
		e := parse(t, m.text)
		if e.Never() {
			continue
		}
		about := fmt.Sprintf("%s: %s", m.text, e.Words())
		r := reading(sentence.FindStringSubmatch(e.Words()))
		require.NotNil(t, r, about)
		for i := range 24 * 60 {
			if due := m.values[0][i%60] && m.values[1][i/60]; due != r.at(i) {
				t.Fatalf("%s is wrong about minute %d", about, i)
			}
			if date := time.Date(2028, 1, 1+i, 0, 0, 0, 0, time.UTC); i < 366 && m.onDay(date) != r.onDay(date) {
				t.Fatalf("%s is wrong about %s", about, date)
			}
		}
	}
}
