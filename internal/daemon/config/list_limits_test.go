package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// limitedKeys returns the limit of each list and map in a struct, by its key. A profile is named p.
func limitedKeys(key string, t reflect.Type, limits map[string]int) map[string]int {
	for field := range t.Fields() {
		inner := joinKey(key, field.Tag.Get("yaml"))
		if limit := MaxEntries(field); limit > 0 {
			limits[inner] = limit
		}
		switch inside := field.Type; {
		case inside == reflect.TypeFor[Named[Profile]]():
			limitedKeys(inner+".p", reflect.TypeFor[Profile](), limits)
		case structOf(inside) != nil:
			limitedKeys(inner, structOf(inside), limits)
		}
	}
	return limits
}

// fileWith returns a file in which a key has that many entries, each made by a format from its number.
func fileWith(key, brackets, format string, n int) string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf(format, i)
	}
	text := brackets[:1] + strings.Join(entries, ", ") + brackets[1:]
	return "{" + strings.ReplaceAll(key, ".", ": {") + ": " + text + strings.Repeat("}", strings.Count(key, ".")+1)
}

func TestEveryListAndMapIsRefusedPastItsLimit(t *testing.T) {
	limits := limitedKeys("", reflect.TypeFor[File](), map[string]int{})
	assert.Subset(t, limits, map[string]int{
		"github.url": 10_000, "github.token_command": 1000, "admission.budget": 16, "peers": 64, "profiles": 1000,
		"profiles.p.labels": 99, "profiles.p.docker.mounts": 1000, "profiles.p.schedule.match.day": 1000,
	})
	for key, limit := range limits {
		t.Run(key, func(t *testing.T) {
			both := func(n int) string {
				return faultsOf(t, fileWith(key, "[]", "a%d", n)) + faultsOf(t, fileWith(key, "{}", "a%d: 1", n))
			}
			assert.Contains(t, both(limit+1), fmt.Sprintf("%s has %d entries, and the limit is %d", key, limit+1, limit))
			assert.NotContains(t, both(limit), "and the limit is")
		})
	}
}

func TestEntriesCountHoweverTheyAreWritten(t *testing.T) {
	for key, value := range map[string]string{
		"packages":                   "packages: " + strings.Repeat("a,", 1001),
		"github.token_command":       "github: {token_command: " + strings.Repeat("a ", 1001) + "}",
		"docker.sidecar.daemon_json": "docker: {sidecar: {daemon_json: {dns: [" + strings.Repeat("a,", 1001) + "]}}}",
	} {
		assert.Contains(t, faultsOf(t, clean+"  p:\n    "+value), "profiles.p."+key+" has 1001 entries, and the limit is 1000")
	}
}

func TestTheSchemaStatesAListsLimit(t *testing.T) {
	assert.Contains(t, JSONSchema().Definitions["Docker"].Properties["mounts"].Description, "Up to 1000 entries.")
}
