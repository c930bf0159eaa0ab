package console_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestAPageOfLongLinesIsSmallAndLeadsToTheRest(t *testing.T) {
	var names, printed []string
	for n := range 60 {
		names = append(names, fmt.Sprint("line-", n+1))
		printed = append(printed, names[n]+" "+strings.Repeat("x", 30<<10))
	}
	f := newFleet(t, recorded(t, func(t *testing.T, store *history.Store) {
		r := assign(store, "linux-small", github.Job{ID: "1"}, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
		require.NoError(t, r.record(t.Context(), slices.Values(printed), nil))
	}))
	// walk returns the lines on a page, and on all that a kind of link leads to.
	walk := func(first, link string) (seen []string) {
		for next := []string{first}; next != nil; {
			path := "/jobs/1" + strings.TrimSuffix(next[0], "#output")
			page := f.get(path).Body.String()
			require.Less(t, len(page), 256<<10, path)
			seen = append(seen, regexp.MustCompile(`line-\d+`).FindAllString(page, -1)...)
			next = f.links(path, link)
		}
		return seen
	}

	assert.Equal(t, names, walk("?from=0", ` rel="next"`))
	assert.Subset(t, walk("", ">↑"), names)
	assert.Contains(t, walk("", ` rel="next"`), "line-60", "it opens at the end")
	assert.Equal(t, strings.Join(printed, "\n")+"\n", f.get("/jobs/1/log").Body.String())
}
