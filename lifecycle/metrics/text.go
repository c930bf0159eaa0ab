package metrics

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// textFormat is the one that every version of Prometheus reads. It is written here because
// client_golang links in the protobuf runtime, which takes memory even if nothing scrapes.
const textFormat = "text/plain; version=0.0.4; charset=utf-8"

// A family is a metric. Its help is one line, with no backslash.
type family struct {
	name, help string
	labels     []string
}

// A sample is one series of a family, with a value for each of its labels.
type sample struct {
	family *family
	labels []string
	value  value
}

// A value is a number, a histogram or a summary.
type value interface {
	// kind is the TYPE of a family with this name.
	kind(name string) string
	lines() []line
}

// A line is a number, with what it adds to its series' name and labels.
type line struct {
	suffix       string
	label, bound string
	number       float64
}

// A number is a counter if its name ends in _total, and otherwise a gauge.
type number float64

func (number) kind(name string) string {
	if strings.HasSuffix(name, "_total") {
		return "counter"
	}
	return "gauge"
}

func (n number) lines() []line { return []line{{number: float64(n)}} }

type samples []sample

func (s *samples) add(f *family, n float64, labels ...string) {
	*s = append(*s, sample{f, labels, number(n)})
}

// write sorts the samples, and writes them in the text format.
func (s samples) write(w io.Writer) error {
	slices.SortFunc(s, func(a, b sample) int {
		return cmp.Or(strings.Compare(a.family.name, b.family.name), slices.Compare(a.labels, b.labels))
	})
	out := bufio.NewWriter(w)
	for i, series := range s {
		f := series.family
		if i == 0 || f.name != s[i-1].family.name {
			fmt.Fprintf(out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", f.name, f.help, series.value.kind(f.name))
		}
		for _, l := range series.value.lines() {
			fmt.Fprintf(out, "%s%s%s %s\n", f.name, l.suffix, series.labelSet(l), formatFloat(l.number))
		}
	}
	return out.Flush()
}

func (s sample) labelSet(l line) string {
	var pairs []string
	for i, name := range s.family.labels {
		pairs = append(pairs, name+"="+quote(s.labels[i]))
	}
	slices.Sort(pairs)
	if l.label != "" {
		pairs = append(pairs, l.label+"="+quote(l.bound))
	}
	if len(pairs) == 0 {
		return ""
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// quote mends its text too, as one byte that is not UTF-8 fails a whole scrape.
func quote(text string) string {
	return `"` + labelEscapes.Replace(strings.ToValidUTF8(text, "\uFFFD")) + `"`
}

func formatFloat(n float64) string { return strconv.FormatFloat(n, 'g', -1, 64) }
