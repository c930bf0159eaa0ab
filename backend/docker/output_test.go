package docker

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

// A fakeLog is an engine with one worker. It plays what a real one does only by chance or at great size.
type fakeLog struct {
	frames   []frame
	followed int  // how many frames a reader gets while the worker runs
	breaks   bool // that reader then gets an error
	running  int  // how many more inspections find the worker running
	exited   bool // an inspection has found that it exited
	sent     int  // how many frames have been sent
}

type frame struct {
	second int64
	text   string
}

func (f *fakeLog) RoundTrip(req *http.Request) (*http.Response, error) {
	var body bytes.Buffer
	if strings.HasSuffix(req.URL.Path, "/json") {
		f.writeState(&body)
	} else {
		f.writeLog(&body, req.URL.Query())
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(&body)}, nil
}

func (f *fakeLog) writeState(body io.Writer) {
	f.exited = f.running == 0
	if f.exited {
		fmt.Fprint(body, `{"State": {"Status": "exited"}}`)
		return
	}
	f.running--
	fmt.Fprint(body, `{"State": {"Status": "running", "Running": true}}`)
}

func (f *fakeLog) writeLog(body io.Writer, query url.Values) {
	frames := f.frames
	if !f.exited {
		frames = frames[:f.followed]
	}
	if last, err := strconv.Atoi(query.Get("tail")); err == nil {
		frames = frames[max(len(frames)-last, 0):]
	}
	f.sent += len(frames)
	var since int64
	_, _ = fmt.Sscanf(query.Get("since"), "%d.", &since)
	if first := slices.IndexFunc(frames, func(f frame) bool { return f.second >= since }); first >= 0 {
		for _, f := range frames[first:] {
			fmt.Fprint(stdcopy.NewStdWriter(body, stdcopy.Stdout), time.Unix(f.second, 0).UTC().Format(time.RFC3339Nano)+" "+f.text)
		}
	}
	if f.breaks && !f.exited {
		fmt.Fprintln(stdcopy.NewStdWriter(body, stdcopy.Systemerr), "Error grabbing logs: unexpected EOF")
	}
}

// output reads the log from a cursor, as a manager that has not yet seen the worker exit.
func (f *fakeLog) output(t *testing.T, after string) iter.Seq2[backend.Line, error] {
	t.Helper()
	f.exited = false
	api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: f}))
	require.NoError(t, err)
	b := &Backend{engine: &engine{api: api}}
	b.engine.workers.add("id", map[string]string{dockerhost.WorkerLabel: "w"})
	return b.Output(t.Context(), backend.OutputRequest{Name: "w", After: after})
}

func (f *fakeLog) read(t *testing.T, after string) (texts, cursors []string) {
	t.Helper()
	texts = []string{}
	for line, err := range f.output(t, after) {
		require.NoError(t, err)
		if line.Gap {
			line.Text = "(gap)"
		}
		texts, cursors = append(texts, line.Text), append(cursors, line.Cursor)
	}
	return texts, cursors
}

func TestOutputIsExactWhereverFollowingStopsAndWhateverTheClockDoes(t *testing.T) {
	log := fakeLog{frames: []frame{
		{10, bootedMark + "\n"}, {11, "a\r\n"}, {11, "b\n"}, {12, "hook" + preparedMark[:4]}, {12, preparedMark[4:] + "\n"},
		{5, "set back\n"}, {6, launchedMark + "\n"}, {7, "c\n"}, {20, "un"}, {20, "ended"},
	}}
	want := []string{"a", "b", "hook", "set back", "c", "unended"}
	for log.followed = range len(log.frames) + 1 {
		got, cursors := log.read(t, "")
		require.Equal(t, want, got)
		for i, cursor := range cursors {
			got, _ = log.read(t, cursor)
			require.Equal(t, want[i+1:], got)
		}
	}
}

func TestOutputGoesOnAfterTheEngineBreaksOffFollowing(t *testing.T) {
	log := fakeLog{frames: []frame{{1, bootedMark + "\n"}, {2, "a\n"}, {3, "b\n"}}, followed: 2, breaks: true}
	got, _ := log.read(t, "")
	assert.Equal(t, []string{"a", "b"}, got)
}

func TestOutputGoesOnAfterTheEngineBreaksOffOnePoll(t *testing.T) {
	log := fakeLog{frames: []frame{{1, bootedMark + "\n"}, {2, "a\n"}, {3, "b\n"}}, followed: 2, breaks: true, running: 1}
	got, _ := log.read(t, "")
	assert.Equal(t, []string{"a", "b"}, got)
}

func TestOutputFailsIfTheEngineBreaksOffTwoPollsInARow(t *testing.T) {
	log := fakeLog{frames: []frame{{1, bootedMark + "\n"}}, followed: 1, breaks: true, running: 2}
	var failure error
	for _, err := range log.output(t, "") {
		failure = err
	}
	assert.ErrorContains(t, failure, "unexpected EOF")
}

func TestLinesThatRotatedAwayAreOneGap(t *testing.T) {
	log := fakeLog{frames: []frame{{1, bootedMark + "\n"}, {2, "a\n"}, {3, "b\n"}, {4, "c\n"}, {5, "d\n"}}}
	_, cursors := log.read(t, "")
	log.frames = log.frames[3:]
	for log.followed = range 3 {
		for _, after := range []string{"", cursors[0]} {
			got, cursors := log.read(t, after)
			require.Equal(t, []string{"(gap)", "c", "d"}, got)
			got, _ = log.read(t, cursors[0])
			require.Equal(t, []string{"c", "d"}, got)
		}
	}
}

func TestALongLineIsCutBetweenCharacters(t *testing.T) {
	long := strings.Repeat("€", 100_000)
	log := fakeLog{frames: []frame{{1, bootedMark + "\n"}}}
	for chunk := range slices.Chunk([]byte(long+"\n"), 16<<10) {
		log.frames = append(log.frames, frame{2, string(chunk)})
	}
	pieces, _ := log.read(t, "")
	assert.Equal(t, long, strings.Join(pieces, ""))
	for _, piece := range pieces {
		assert.True(t, len(piece) <= maxLine && utf8.ValidString(piece))
	}
}

func TestAWholeLogIsReadOnlyIfItsEndDoesNotShowHowTheJobWent(t *testing.T) {
	boot := []frame{{1, bootedMark + "\n"}, {1, launchedMark + "\n"}}
	start := []frame{{1, "2026-01-02 03:04:05Z: Running job: test\n"}}
	finish := []frame{{1, "2026-01-02 03:04:06Z: Job test completed with result: Failed\n"}}
	noise := slices.Repeat([]frame{{1, "output\n"}}, runnerlog.TailWindow)
	for name, tc := range map[string]struct {
		frames          []frame
		intact, readAll bool
	}{
		"a long job that ended":      {slices.Concat(boot, start, noise, finish), true, false},
		"a short job that crashed":   {slices.Concat(boot, start), false, false},
		"a long job that crashed":    {slices.Concat(boot, start, noise), false, true},
		"much output after the job":  {slices.Concat(boot, start, finish, noise), true, true},
		"much output and no job yet": {slices.Concat(boot, noise), true, true},
	} {
		log := &fakeLog{frames: tc.frames, exited: true}
		api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: log}))
		require.NoError(t, err)
		end, err := (&engine{api: api}).readLogEnd(t.Context(), newHandle("id", "w"), workerEnd{})
		require.NoError(t, err)
		assert.Equal(t, tc.intact, end.leavesCopiesIntact(), name)
		assert.Equal(t, tc.readAll, log.sent > runnerlog.TailWindow, name)
	}
}

func TestAForeignCursorIsRefused(t *testing.T) {
	for _, text := range []string{"7", "2:1:1:1", "1:1:1:1x", "1:-5:1:1"} {
		_, err := parseCursor(text)
		assert.ErrorContains(t, err, "is not a cursor")
	}
}
