package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pitcrew/pitcrew/internal/text/textfile"
)

// saved returns folders in which the text is f.yml.
func saved(t *testing.T, text string) Dirs {
	t.Helper()
	dirs := Dirs{Work: t.TempDir(), Home: "/home/ada"}
	require.NoError(t, os.WriteFile(filepath.Join(dirs.Work, "f.yml"), []byte(text), 0o600))
	return dirs
}

const clean = `github:
  url: https://github.com/acme
state_dir: /home/ada/state
shutdown: detach
profiles:
  small:
    labels: [linux]
    resources: {cpus: 2, memory: 4GiB}
    max: 6
    idle_timeout: 1h30m
  large: {}
`

// faultsOf returns the message for a file, which is empty if it is sound.
func faultsOf(t *testing.T, text string) string {
	t.Helper()
	d, err := Load("f.yml", saved(t, text))
	if err == nil {
		d.Sites()
		err = d.Err()
	}
	if err == nil {
		return ""
	}
	return err.Error()
}

func load(t *testing.T, text string) (*Document, string) {
	t.Helper()
	dirs := saved(t, text)
	dir := dirs.Work
	d, err := Load(filepath.Join(dir, "f.yml"), Dirs{Work: "/elsewhere", Home: dirs.Home})
	require.NoError(t, err)
	require.NoError(t, d.Err())
	return d, dir
}

func TestFilesAsPeopleTypeThemReadAlike(t *testing.T) {
	want := File{
		GitHub: List[GitHub]{{URL: List[URL]{"https://github.com/acme"}}}, StateDir: "/home/ada/state", Shutdown: "detach",
		Profiles: Named[Profile]{
			{"small", Profile{Labels: List[string]{"linux"}, Resources: Resources{CPUs: 2, Memory: 4 << 30}, Max: new(6), IdleTimeout: Duration(90 * time.Minute)}},
			{"large", Profile{}},
		},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	variants := map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": utf16, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"document markers": "---\n" + clean + "---\n", "Latin-1 comment": "# caf\xe9\n" + clean,
		"merges": "x-a: &a {max: 6, labels: other}\nx-b: &b {max: 1, idle_timeout: 90m}\n" +
			strings.Replace(clean, "max: 6\n    idle_timeout: 1h30m", "<<: [*a, *b]", 1),
	}
	for old, spellings := range map[string][]string{
		"4GiB":                    {"4g", "4GB", "4Gi", "4 GiB", "4096m", "4294967296", `"4G"`},
		"1h30m":                   {"5400s", "1.5h", "1h 30m", "90M"},
		"max: 6":                  {`max: "6"`, "max: 06", "max: 6\u00a0", "max: !!int 6", "max:\t6  # “six”\u00a0! "},
		"cpus: 2":                 {"cpus: '2'", "cpus: 2.0"},
		"[linux]":                 {"linux", "\n    - linux"},
		" {}":                     {"", " ~", "\n    max:"},
		"/home/ada/state":         {"~/state", "/home/ada/state/"},
		"https://github.com/acme": {"github.com/Acme/", "[https://github.com/acme]"},
		"  url:":                  {"- url:"},
	} {
		for _, spelling := range spellings {
			variants[old+" as "+spelling] = strings.Replace(clean, old, spelling, 1)
		}
	}
	for name, text := range variants {
		d, _ := load(t, text)
		assert.Equal(t, want, d.File, name)
	}
}

func TestTextInQuotesOrInABlockIsTakenAsMeant(t *testing.T) {
	const script = "! echo “a\u00a0b” – 1,5"
	for _, typed := range []string{`"` + script + `"`, "'" + script + "'", "|\n      " + script} {
		d, _ := load(t, strings.Replace(clean, "max: 6", "prerun: "+typed, 1))
		assert.Equal(t, script, d.Profiles[0].Value.Prerun)
	}
}

func TestAWrittenKeyBeatsAMergedOneAtEveryDepth(t *testing.T) {
	d, _ := load(t, "x-a: &a {max: 1, hot: 1, stopped: 1}\nx-b: &b {<<: *a, hot: 2, max: 2}\n"+
		strings.Replace(clean, "large: {}", "large: {<<: [*b, *a, *b], max: 3}", 1))
	size := d.Profiles[1].Value.Profile("large").Capacity(time.Time{})
	assert.Equal(t, []int{3, 2, 1}, []int{size.Max, size.Hot, size.Stopped})
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	d, dir := load(t, strings.Replace(clean, "/home/ada/state", "./state", 1))
	assert.Equal(t, Path(filepath.Join(dir, "state")), d.StateDir)
}

func TestMaxDefaultsAndZeroPauses(t *testing.T) {
	d, _ := load(t, strings.Replace(clean, "max: 6", "max: 0", 1))
	assert.Zero(t, d.Profiles[0].Value.Profile("small").Capacity(time.Time{}).Max)
	assert.Equal(t, 4, d.Profiles[1].Value.Profile("large").Capacity(time.Time{}).Max)
}

func TestAProfileMayBeNamedAfterAKey(t *testing.T) {
	for _, entry := range []string{"docker:", "docker: {}", "build: {max: 2}", "build: {<<: {max: 2}}"} {
		assert.Empty(t, faultsOf(t, strings.Replace(clean, "large: {}", entry, 1)), entry)
	}
}

func TestAMistakeGetsOneMessageThatNamesIt(t *testing.T) {
	for _, c := range []struct{ old, typed, want string }{
		{"    max", "\tmax", "f.yml:9:1: the file is indented with a tab"},
		{"  url", "\turl", "f.yml:2:1: the file is indented with a tab"},
		{"github:", "github:\u00a0", "f.yml:1:8: the file has a no-break"},
		{"  url", "\u00a0\u00a0url", "f.yml:2:1: the file has a no-break space"},
		{"url: ", "url:\u00a0", "f.yml:2:3: the file has a no-break space"},
		{"4GiB", "4\u00a0GiB", "f.yml:8:34: the file has a no-break space"},
		{"[linux]", "[linux\u200b]", "f.yml:7:14: the file has a no-break space or an invisible character"},
		{"shutdown", "\ufeffshutdown", "f.yml:4:1: the file has a no-break space or an invisible character"},
		{"    max", "\xa0\xa0\xa0\xa0max", "f.yml:9:1: the file holds bytes that are not UTF-8"},
		{"[linux]", "[“linux”]", "f.yml:7:14: the file has curly quotes"},
		{"max: 6", "env: {A: ‘b’}", "f.yml:9:14: the file has curly quotes"},
		{"[linux]", "\n      – linux\n      – x64", "f.yml:8:7: the file has a long dash"},
		{"[linux]", "\n      -linux\n      -x64", "f.yml:8:7: the file has a list whose dashes have no space"},
		{"max: 6", "prerun: ! test -e x", "f.yml:9:13: the file has a ! before a value"},
		{"max: 6", "runner_group: !secret group", "f.yml:9:5: profiles.small.runner_group starts with a YAML tag"},
		{"shutdown: detach", "admission: {budget: {cpus: !half 8}}", "admission.budget.cpus starts with a YAML tag"},
		{"cpus: 2", "cpus: 0,5", "f.yml:8:25: the file has a comma inside a number"},
		{"4GiB", "4,5GB", "the file has a comma inside a number"},
		{"    max", "     max", "f.yml:9:6: the file has a line that does not fit those above it"},
		{"    max", "   max", "f.yml:9:4: the file has a line that does not fit those above it"},
		{"max: 6", "max = 6", "f.yml:9:5: the file has a line that is not a key"},
		{"    max: 6", "<<<<<<< ours\n    max: 6\n=======\n>>>>>>> theirs", "f.yml:9:1: the file has merge conflict markers"},
		{"github:", "%YAML 1.2\n---\ngithub:", "f.yml:1:1: the file has a %YAML line"},
		{clean, "{\\rtf1\n{\\fonttbl}\n\\f0 github:\\\n}", "f.yml:1:1: the file is rich text"},
		{"github:", "```yaml\ngithub:", "f.yml:1:1: the file has a Markdown code fence"},
		{"max: 6", "max: 6\x00", "f.yml:9:11: the file holds a control character"},
		{"max: 6", "max: *six", "f.yml:9:10: the file uses an alias before any anchor"},
		{"max: 6", "max: 6\n    max: 7", "f.yml:10:5: profiles.small.max is set twice, first on line 9"},
		{"large", "small", "f.yml:11:3: profiles.small is set twice, first on line 6"},
		{"profiles:", "---\nprofiles:", "f.yml:5:1: the file has a second YAML document"},
		{"1h30m", "90", "f.yml:10:5: profiles.small.idle_timeout is 90 with no unit"},
		{"1h30m", "0", `profiles.small.idle_timeout is "0", and must be above zero`},
		{"1h30m", "2d", "not a duration: use h, m and s"},
		{"4GiB", "4096", "f.yml:8:26: profiles.small.resources.memory is 4096 with no unit"},
		{"4GiB", "99999999999t", "the limit is 1PiB"},
		{"4GiB", "2PiB", "the limit is 1PiB"},
		{"    idle_timeout", "  idle_timeout", "f.yml:10:3: profiles.idle_timeout is read as the name of a new entry: if it is a key of the entry above, indent it"},
		{"  large: {}", "  admission: {reserved: 1}", "f.yml:11:3: profiles.admission is read as the name of a new entry"},
		{"  large: {}", "  env: {A: b}", "f.yml:11:3: profiles.env is read as the name of a new entry"},
		{"  large: {}", "  docker: {imgae: runner}", "did you mean image?"},
		{"cpus: 2", "cpus: .nan", "must be a number"},
		{"max: 6", "max: 1.5", "must be a whole number"},
		{"max: 6", "max: [6]", "must be one value"},
		{"labels", "lables", "f.yml:7:5: profiles.small.lables is not a key: did you mean labels?"},
		{"idle_timeout", "idleTimeout", "did you mean idle_timeout?"},
		{"max: 6", "memory: 4g", "did you mean resources.memory?"},
		{"max: 6", "x-max: 6", "is not a key"},
		{"max: 6", "zzzzzzzzzzzz: 6", "the keys here are labels, runner_group"},
		{"cpus: 2", "cpus:2", "put a space after the colon of cpus"},
		{"  url", "  ulr", "did you mean url?"},
		{"profiles", "profile", "did you mean profiles?"},
		{"[linux]", "[caf\xe9]", "save the file as UTF-8"},
		{"[linux]", `[linux, ""]`, "f.yml:7:21: profiles.small.labels[1] is an empty item"},
		{"/home/ada/state", "$HOME/state", "only ~/ is expanded"},
		{"shutdown: detach", "listen: 8484", "not an address"},
		{"max: 6", `"\e[2J": 1`, `profiles.small.\x1b[2J is not a key`},
		{"  large: {}", "  a: &a {hot: x}\n  b: *a", "f.yml:11:10: profiles.a.hot"},
		{clean, "# nothing\n", "the file is empty"},
		{clean, "- a\n", "the file must be a mapping"},
	} {
		got := faultsOf(t, strings.Replace(clean, c.old, c.typed, 1))
		assert.Contains(t, got, c.want)
		assert.NotContains(t, got, "\n")
	}
}

func TestSecretsInTheWrongPlaceAreNotRepeated(t *testing.T) {
	for _, line := range []string{
		"token_env: ghp_SECRETSECRET", "token_env: SECRET-1", "token_file: github_pat_SECRETSECRET", "token: SECRET",
		"ghp_SECRETSECRET: 1", "allow_public: ghs_SECRETSECRET", "app: SECRET", "token_env: *ghp_SECRETSECRET",
		"url: https://ada:SECRET@github.com/acme", "url: ftp://SECRET@github.com/",
		`app: {private_key_file: "-----BEGIN RSA PRIVATE KEY-----\nSECRET"}`,
	} {
		got := faultsOf(t, "github:\n  "+line+"\nprofiles: {a: }\n")
		assert.Contains(t, got, "f.yml:2:", line)
		assert.NotContains(t, strings.ToUpper(got), "SECRETS", line)
		assert.NotContains(t, got, "SECRET", line)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	numbered := func(n int, format string) string {
		var lines strings.Builder
		for i := range n {
			fmt.Fprintf(&lines, format, i+1, i)
		}
		return lines.String()
	}
	assert.Contains(t, faultsOf(t, "x-0: &a0 {}\n"+numbered(60, "x-%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n")+clean), "aliases that expand to more than")
	assert.Contains(t, faultsOf(t, "profiles: &p {<<: *p}"), "alias that contains itself")
	assert.Empty(t, faultsOf(t, clean+numbered(998, "  p%d-%d:\n")))
	assert.Equal(t, "f.yml:5:1: profiles has 1001 entries, and the limit is 1000", faultsOf(t, clean+numbered(999, "  p%d-%d:\n")))
	assert.Contains(t, faultsOf(t, "github:\n  url:\n"+numbered(101, "  - github.com/o%d-%d\n")+"profiles:\n"+numbered(100, "  p%d-%d:\n")), "over the limit of 10000 pools")
	assert.NotContains(t, faultsOf(t, clean+numbered(maxFaults, "k%d-%d: 1\n")), "more errors")
	flood := strings.Split(faultsOf(t, clean+numbered(5000, "k%d-%d: 1\n")), "\n")
	require.Len(t, flood, maxFaults+1)
	assert.Contains(t, flood[maxFaults], "f.yml:112:1: the file has more errors than the 100 above")
	assert.Contains(t, faultsOf(t, clean+strings.Repeat("#", textfile.MaxSize)), "limit of 1MiB")
}
