package console

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// unknown stands for a figure that nobody knows. It is never shown as zero.
	unknown = "?"
	// none stands for a figure that there is nothing to take of.
	none = "–"
)

// words spells out a code, such as a state or a cause.
func words[Code ~string](code Code) string { return strings.ReplaceAll(string(code), "_", " ") }

func shortScope(address string) string { return strings.TrimPrefix(address, "https://") }

func moment(t time.Time) string { return t.Local().Format("2 Jan 15:04:05 MST") }

func percent(fraction float64) string { return rounded(100*fraction) + "%" }

func money(n float64) string { return strconv.FormatFloat(n, 'f', 2, 64) }

// sentence gives plain text a capital.
func sentence(text string) string {
	text = inert.Line(text)
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// tone returns the class that colours a pool's condition, or a job's state or result.
func tone(code string) string {
	switch code {
	case "ready", "succeeded":
		return "good"
	case "withheld", "waiting", "lapsed", "draining":
		return "warn"
	case "failing", "failed", "unfinished":
		return "bad"
	case "running", "connecting":
		return "active"
	}
	return ""
}

func amount(quantity string, n float64) string {
	if quantity == profile.Memory && n > 0 {
		return units.BytesSize(n)
	}
	return strconv.FormatFloat(math.Round(n*1000)/1000, 'f', -1, 64)
}

func byteSize(n int64) string { return units.BytesSize(float64(n)) }

func hitsOfAll(hits, misses int64) string {
	if hits+misses == 0 {
		return none
	}
	return fmt.Sprintf("%d of %d", hits, hits+misses)
}

// rounded words a number to two decimals at most.
func rounded(n float64) string { return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) }

// duration words a length of time to about three figures.
func duration(d time.Duration) string {
	switch seconds, minutes := d.Round(time.Second), d.Round(time.Minute); {
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case seconds < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	case seconds < time.Hour:
		return fmt.Sprintf("%dm %02ds", seconds/time.Minute, seconds%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%dh %02dm", minutes/time.Hour, minutes%time.Hour/time.Minute)
	}
}

func optionalDuration(d *time.Duration) string {
	if d == nil {
		return unknown
	}
	return duration(*d)
}

func jobPath(ref string) string { return "/jobs/" + url.PathEscape(ref) }

func profilePath(name string) string { return "/profiles/" + url.PathEscape(name) }
