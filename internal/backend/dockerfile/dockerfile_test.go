package dockerfile

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// read reads a Dockerfile for a 32-bit ARM image on an amd64 engine. Its folder has tool, and token, which is ignored.
func read(t *testing.T, text string, args map[string]string) (Build, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"Dockerfile": text, "tool": "", "token": "", ignoreFile: "token"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return Read(filepath.Join(dir, "Dockerfile"), dir, Settings{
		Args:   args,
		Target: ocispec.Platform{OS: "linux", Architecture: "arm", Variant: "v7"},
		Native: ocispec.Platform{OS: "linux", Architecture: "amd64"},
	})
}

func TestADockerfileNamesItsBases(t *testing.T) {
	for text, want := range map[string][]string{
		"\ufeff# note\r\nfrom \\\r\n# note\r\n  a:1 as B\r\nFROM b\r\n":       {"a:1"},
		"ARG V=2\nARG I=\"a:$V\"\nFROM $I\nARG V=3\nFROM ${NO:-b}:${V}":       {"a:2", "b:2"},
		"FROM scratch AS s\nCOPY --from=0 a b\nCOPY --from=s a b":             nil,
		"# escape=`\nFROM `\n a\nCOPY --from=b x y\nRUN echo `\n FROM nobody": {"a", "b"},
		"ARG R\nFROM ${R:+${R}/}acme/runner":                                  {"acme/runner"},
		"ARG R=r.test\nFROM ${R:+${R}/}acme/runner":                           {"r.test/acme/runner"},
		"ARG NOTE='a B=b' B=c\nARG B\nFROM ${A:-${B:-d}}":                     {"c"},
		"ARG GIVEN=a\nFROM $GIVEN":                                            {"mine"},
		"FROM ${GIVEN:-undeclared}":                                           {"undeclared"},
		"FROM --platform=$TARGETPLATFORM a:$TARGETARCH$TARGETVARIANT":         {"a:armv7"},
		"FROM a\nRUN echo $((1 << n)) '<<EOF' --mount\nRUN -- true":           {"a"},
	} {
		build, err := read(t, text, map[string]string{"GIVEN": "mine"})
		require.NoError(t, err, text)
		assert.Equal(t, want, build.Bases, text)
	}
}

func TestABuildGetsOnlyTheArgumentsThatItUses(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"FROM a": {},
		"FROM a\nARG TARGETOS TARGETPLATFORM\nARG BUILDARCH": {"TARGETOS": "linux", "TARGETPLATFORM": "linux/arm/v7", "BUILDARCH": "amd64"},
		"FROM a:$TARGETARCH":                         {"TARGETARCH": "arm"},
		"FROM a\nARG TARGETARCH=own":                 {},
		"ARG TARGETARCH=own\nFROM a\nARG TARGETARCH": {},
		"FROM a\nARG V=1\nARG OTHER":                 {"V": "2"},
	} {
		build, err := read(t, text, map[string]string{"V": "2"})
		require.NoError(t, err, text)
		assert.Equal(t, want, build.Args, text)
		assert.Equal(t, want["V"] == "", strings.HasPrefix(strings.Join(build.Warnings, ""), "build.args.V is not used"), text)
	}
}

func TestWhatCannotBeBuiltIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "no FROM line",
		"F\x00R\x00O\x00M\x00 \x00a\x00":     "save it as UTF-8",
		"FROM a\n\nRUN \\\n --mount=x true":  `^line 3: .* "RUN --mount": remove it`,
		"FROM a\nCOPY --link tool /":         `^line 2: .* "COPY --link"`,
		"FROM a\ncopy --chmod=755 tool /":    `^line 2: .* "COPY --chmod": .* RUN chmod`,
		"FROM a\nADD --checksum=x tool /":    `^line 2: .* "ADD --checksum"`,
		"FROM a\nADD git@git.test:a/b /":     `^line 2: .* Git repository`,
		"FROM a\nRUN <<EOF\nls\nEOF\nCOPY x": `^line 2: .* here-document.*\nline 5: COPY needs a source and a destination$`,
		"FROM a\nCOPY <<-'A' /a\n\tb\n\tA":   `^line 2: .* here-document.*$`,
		"FROM a\nRUN true\n && false":        `^line 3: "&&" is not an instruction`,
		"FROM --platform=$BUILDPLATFORM a":   `^line 1: --platform is "linux/amd64", .* linux/arm/v7: .* docker.platform`,
		"ARG V\nFROM a:$V":                   `^line 2: "a:\$V" becomes "a:", .* build.args`,
		"FROM a:${V:?required}":              `^line 1: .*V: required`,
		"FROM a:${V:-b":                      `^line 1: .*missing '}'`,
		"FROM a\nCOPY --from=$I a b":         `^line 2: COPY --from cannot have a variable`,
		"FROM a\nCOPY tool absent* gone /":   `^line 2: "gone" is not in .*$`,
		"FROM a\nCOPY token /\nRUN --x y":    `^line 2: "token" .* listed in its .dockerignore.*\nline 3: `,
	} {
		_, err := read(t, text, nil)
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error(), text)
	}
}

func TestALineThatWouldStoreTheProxyIsFound(t *testing.T) {
	for line, want := range map[string]int{
		"ARG A HTTP_PROXY":                  2,
		"ARG https_proxy=x":                 2,
		"ENV PIP_PROXY=${https_proxy}":      2,
		"RUN curl --proxy $https_proxy a":   0,
		"ARG NO_PROXY MY_HTTP_PROXY":        0,
		"ENV http_proxy=http://proxy.test/": 0,
	} {
		build, err := read(t, "FROM a\n"+line, nil)
		require.NoError(t, err)
		assert.Equal(t, want, build.ProxyLine, line)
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
		scanned, err := scan("FROM a\n"+line, Settings{})
		require.NoError(t, err)
		gathered, missing, err := gatherContext(dir, scanned.sources)
		require.NoError(t, err)
		assert.Empty(t, missing, line)
		assert.Equal(t, want, slices.Sorted(maps.Keys(gathered.files)), line)
	}
}
