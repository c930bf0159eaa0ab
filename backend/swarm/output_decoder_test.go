package swarm

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStreamYieldsEachLineOnceAndMarksWhatIsMissing(t *testing.T) {
	type frame struct {
		stamp int64
		text  string
	}
	boot, long := frame{1, "::pitcrew::booted\n"}, strings.Repeat("x", longLine)
	for name, tc := range map[string]struct {
		from   cursor
		frames []frame
		want   []string
	}{
		"the start has rotated away":  {cursor{}, []frame{{5, "a\n"}}, []string{"(gap)", "a"}},
		"the cursor has rotated away": {cursor{3, 1}, []frame{{5, "a\n"}}, []string{"(gap)", "a"}},
		"a gap is told once":          {cursor{5, 0}, []frame{{5, "a\n"}}, []string{"a"}},
		"lines share a time":          {cursor{3, 1}, []frame{{3, "a\n"}, {3, "b\r\n"}}, []string{"b"}},
		"the clock goes back":         {cursor{3, 1}, []frame{{3, "a\n"}, {4, "b\n"}, {2, "c\n"}}, []string{"b", "c"}},
		"the node starts again":       {cursor{}, []frame{boot, {2, "a\n"}, boot, {2, "a\n"}, {3, "b\n"}}, []string{"booted", "a", "b"}},
		"a mark spans two frames":     {cursor{}, []frame{boot, {2, long + "::pit"}, {2, "crew::launched\n"}}, []string{"booted", long + "launched"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			d := &decoder{delivered: tc.from, each: func(e logEntry) bool {
				if e.Gap {
					e.Text = "(gap)"
				}
				got = append(got, e.Text+string(e.mark))
				return true
			}}
			for _, f := range tc.frames {
				require.True(t, d.addFrame(time.Unix(0, f.stamp), []byte(f.text)))
			}
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestEveryWorkerHasANameOfItsOwnThatSwarmAccepts(t *testing.T) {
	long := strings.Repeat("a", 41)
	seen := map[string]bool{}
	for _, worker := range []string{"a.b", "a-b", "A-b", "_", long + ".1", long + ".2", long + strings.Repeat("b", 23)} {
		name := objectName(worker)
		assert.Regexp(t, `^[A-Za-z0-9][A-Za-z0-9-]{0,61}[A-Za-z0-9]$`, name)
		assert.False(t, seen[strings.ToLower(name)], name)
		seen[strings.ToLower(name)] = true
	}
}
