package docker

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADockerfileNamesItsBases(t *testing.T) {
	for text, want := range map[string][]string{
		"\ufeff# note\r\nfrom \\\r\n# note\r\n  a:1 as B\r\nFROM b\r\n":       {"a:1"},
		"ARG V=2\nARG I=\"a:$V\"\nFROM $I\nARG V=3\nFROM ${NO:-b}:${V}":       {"a:2", "b:2"},
		"FROM scratch AS s\nCOPY --from=0 a b\nCOPY --from=s a b":             nil,
		"# escape=`\nFROM `\n a\nCOPY --from=b x y\nRUN echo `\n FROM nobody": {"a", "b"},
	} {
		scanned, err := scanDockerfile(text)
		require.NoError(t, err)
		assert.Equal(t, want, scanned.bases, text)
	}
	for text, want := range map[string]string{"": "no FROM", "FROM a\nRUN <<EOF\nEOF": "needs BuildKit", "FROM --platform=x a": "docker.platform"} {
		_, err := scanDockerfile(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheContextHoldsOnlyWhatIsCopied(t *testing.T) {
	dir := fstest.MapFS{
		"token": {}, "a b": {}, "bin/tool": {}, "bin/old/x": {}, "bin/old/kept": {}, "bin/socket": {Mode: fs.ModeSocket},
		"link": {Mode: fs.ModeSymlink, Data: []byte("bin")}, ".dockerignore": {Data: []byte("bin/old\n!bin/old/kept")},
	}
	for line, want := range map[string][]string{
		"RUN cat token":                    nil,
		"COPY --from=other token /":        nil,
		"ADD https://host.invalid/token /": nil,
		`COPY --chown=1 ["a b", "/"]`:      {"a b"},
		"COPY ./bin/ /":                    {"bin", "bin/old/kept", "bin/tool"},
		"COPY bin/t$NAME /":                {"bin/tool"},
		"COPY ../link/tool /":              {"bin/tool", "link"},
	} {
		scanned, err := scanDockerfile("FROM a\n" + line)
		require.NoError(t, err)
		gathered, err := gatherContext(dir, scanned.sources)
		require.NoError(t, err)
		assert.Equal(t, want, slices.Sorted(maps.Keys(gathered.files)), line)
	}
}

func TestProgressKeepsComingDuringASilentStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log buildLog
		var lines []string
		stop := log.narrate(t.Context(), "building", func(line string) { lines = append(lines, line) })
		require.NoError(t, log.follow(strings.NewReader(`{"stream": "Step 2/3 : RUN make"}`)))
		time.Sleep(30 * time.Minute)
		stop()
		require.Len(t, lines, 30)
		assert.Equal(t, "building: Step 2/3 : RUN make (29m5s so far)", lines[29])
	})
}
