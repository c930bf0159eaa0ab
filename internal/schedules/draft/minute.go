package draft

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
)

// Round reports whether an expression fires when most others do: on the hour, or only on its quarters.
func Round(e cron.Expr) bool { return round(e.Minutes()) }

func round(minutes []int) bool {
	return slices.Contains(minutes, 0) || !slices.ContainsFunc(minutes, func(m int) bool { return m%15 != 0 })
}

// Spread returns an expression in its strict form. A [Round] one runs 1 to 14 minutes later, by an amount that
// depends only on the name. Its gaps stay as they are, so one that holds both minute 0 and minute 59 cannot move.
func Spread(e cron.Expr, name string) string {
	minutes := e.Minutes()
	if len(minutes) == 0 || !round(minutes) {
		return e.String()
	}
	var delays []int
	for delay := 1; delay < 15 && minutes[len(minutes)-1]+delay < 60; delay++ {
		if delay%5 != 0 {
			delays = append(delays, delay)
		}
	}
	if len(delays) == 0 {
		return e.String()
	}
	delay := delays[crc32.ChecksumIEEE([]byte(name))%uint32(len(delays))]
	_, rest, _ := strings.Cut(e.String(), " ")
	return minuteField(minutes, delay) + " " + rest
}

// minuteField writes delayed minutes as a range with a step if they are evenly spaced, and otherwise as a list.
func minuteField(minutes []int, delay int) string {
	items := make([]string, len(minutes))
	even := len(minutes) > 2
	for i, minute := range minutes {
		items[i] = strconv.Itoa(minute + delay)
		even = even && minute == minutes[0]+i*(minutes[1]-minutes[0])
	}
	if even {
		return fmt.Sprintf("%s-%s/%d", items[0], items[len(items)-1], minutes[1]-minutes[0])
	}
	return strings.Join(items, ",")
}
