package cli

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
)

// withEveryText returns a value in which every string is the text, every pointer is set, and every slice has one item.
func withEveryText[T any](text string) (value T) {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		if !v.CanSet() {
			return
		}
		switch v.Kind() {
		case reflect.String:
			v.SetString(text)
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func TestAPeersTextCannotControlTheTerminal(t *testing.T) {
	const text = "shown\x1b[2J\a\u202e\nforged"
	hosts := []peers.Host{withEveryText[peers.Host](text), {Name: text, Problem: text}}
	report := withEveryText[jobreport.Report](text)
	for _, out := range []string{hostsReport(hosts, false), hostWorkersReport(hosts), jobReportText(report)} {
		assert.Contains(t, out, "shown")
		assert.NotRegexp(t, "\x1b|\a|\u202e|\nforged", out)
	}
}

func TestOneLongTextOfAPeerDoesNotWidenOtherRows(t *testing.T) {
	hosts := []peers.Host{withEveryText[peers.Host](strings.Repeat("x", 10_000)), {Name: "other", Problem: "down"}}
	for _, out := range []string{hostsReport(hosts, false), hostWorkersReport(hosts)} {
		assert.Regexp(t, `\nother.{1,1000}unknown: down\n`, out)
	}
}
