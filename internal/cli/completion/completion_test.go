package completion_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli/completion"
)

const program = "pit-tool"

type grammar struct {
	Level slog.Level `help:"How much to log. Default: info."`

	Run struct {
		Config string `short:"c" placeholder:"FILE"`
		State  string `placeholder:"DIR"`
		Tier   string `enum:"hot,cold," default:"" aliases:"warmth"`
		URL    string
		Then   string `choices:"drain,detach,stop"`
		Wait   bool
		Secret bool `hidden:""`
	} `cmd:"" help:"Serve jobs."`
	Lint struct {
		Paths []string `arg:"" name:"path"`
	} `cmd:""`
	Budget struct {
		Show struct {
			File string `placeholder:"FILE"`
		} `cmd:"" default:"withargs"`
		Forget struct {
			Owner string `arg:""`
			Mode  string `arg:"" enum:"gently,now"`
		} `cmd:""`
	} `cmd:""`
	completion.Commands
}

func execute(out io.Writer, args ...string) error {
	line, err := kong.Must(new(grammar), kong.Name(program), kong.Writers(out, out)).Parse(args)
	if err != nil {
		return err
	}
	return line.Run()
}

// TestMain is also the program that the shells complete. It records the lines that they run.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != program {
		m.Run()
		return
	}
	var err error
	if args := os.Args[1:]; args[0] == "completion" || args[0] == "__complete" {
		err = execute(os.Stdout, args...)
	} else {
		_, err = fmt.Println(strings.Join(args, "|"))
	}
	if err != nil {
		panic(err)
	}
}

func answer(t *testing.T, line string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, execute(&out, append([]string{"__complete", "--"}, strings.Split(line, " ")...)...))
	return out.String()
}

func TestOffersWhatTheGrammarAllowsNext(t *testing.T) {
	for line, want := range map[string]string{
		"":                             "words run lint budget completion",
		"help r":                       "words run",
		"--level warn b":               "words budget",
		"--level ":                     "words debug info warn error",
		"budget ":                      "words show forget",
		"budget --f":                   "words --file",
		"budget --file ":               "files",
		"budget --level warn f":        "words forget",
		"budget forget ":               "words",
		"budget forget forget ":        "words gently now",
		"budget forget a now ":         "words",
		"budget forget -- --level ":    "words gently now",
		"completion ":                  "words bash zsh fish",
		"unknown ":                     "words",
		"run -":                        "words --help --level --config --state --tier --url --then --wait",
		"run --help --wait --ti":       "words --tier",
		"run --tier ":                  "words hot cold",
		"run --warmth c":               "words cold",
		"run --tier=h":                 "words hot",
		"run --tier=hot ":              "words",
		"run --unknown=":               "words",
		"run --then d":                 "words drain detach",
		"run --url ":                   "words",
		"run -c ":                      "files",
		"run --config=a":               "files",
		"run --state ":                 "folders",
		"lint one two ":                "files",
		"run --url --config --state x": "folders",
	} {
		var got []string
		for offered := range strings.Lines(answer(t, line)) {
			got = append(got, strings.Fields(offered)[0])
		}
		assert.Equal(t, want, strings.Join(got, " "), "after %q", line)
	}
}

func TestAWordComesWithTheFirstSentenceOfItsHelp(t *testing.T) {
	assert.Equal(t, "words\n--level\tHow much to log\n", answer(t, "--l"))
	assert.Equal(t, "words\nrun\tServe jobs\n", answer(t, "r"))
}

func TestTabCompletesInEachShell(t *testing.T) {
	const presses = `pit-tool ru⇥--ti⇥h⇥
pit-tool run --tier=c⇥
pit-tool run -c my⇥
pit-tool run --config=my⇥
pit-tool run --state m⇥
pit-tool run --url my⇥
pit-tool budget forget https://a=b g⇥
pit-tool budget forget "a b" n⇥
~/bin/pit-tool li⇥my⇥
`
	const want = `run|--tier|hot
run|--tier=cold
run|-c|my config.yml
run|--config=my config.yml
run|--state|more
run|--url|my
budget|forget|https://a=b|gently
budget|forget|a b|now
lint|my config.yml
`
	for name, shell := range map[string]struct{ command, load string }{
		"bash":           {"bash --norc", "source <(pit-tool completion bash)"},
		"zsh":            {"zsh -f", "autoload compinit; compinit -u -D; source <(pit-tool completion zsh)"},
		"zsh from fpath": {"zsh -f", "pit-tool completion zsh >bin/_pit-tool; fpath+=(~/bin); autoload compinit; compinit -u -D"},
		"fish":           {"fish --no-config", "pit-tool completion fish | source"},
	} {
		t.Run(name, func(t *testing.T) {
			keys := strings.NewReplacer("⇥", "\t", "\n", " >>ran\n").Replace(presses)
			home, screen := typeInto(t, strings.Fields(shell.command), shell.load+"\n"+keys+"exit\n")
			ran, err := os.ReadFile(filepath.Join(home, "ran"))
			require.NoError(t, err, screen)
			// Some shells leave a slash after a folder.
			assert.Equal(t, want, strings.ReplaceAll(string(ran), "/\n", "\n"), screen)
		})
	}
}

// typeInto runs a shell on a terminal, in a home that has the program, a file and a folder, until the keys end it.
func typeInto(t *testing.T, shell []string, keys string) (home, screen string) {
	t.Helper()
	if _, err := exec.LookPath(shell[0]); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI=true, and there is no %s", shell[0])
		t.Skip("skipped: there is no " + shell[0])
	}
	if shell[0] == "bash" && exec.Command("bash", "-c", "type compopt").Run() != nil {
		t.Skip("skipped: bash is older than version 4")
	}
	home = t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	for _, dir := range []string{"bin", "more"} {
		require.NoError(t, os.Mkdir(filepath.Join(home, dir), 0o700))
	}
	require.NoError(t, os.Symlink(self, filepath.Join(home, "bin", program)))
	require.NoError(t, os.WriteFile(filepath.Join(home, "my config.yml"), nil, 0o600))

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell[0], shell[1:]...)
	cmd.Dir = home
	cmd.Env = []string{"HOME=" + home, "PATH=" + home + "/bin:" + os.Getenv("PATH"), "TERM=dumb", "GORACE=atexit_sleep_ms=0"}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	require.NoError(t, err)
	defer terminal.Close()
	_, err = terminal.WriteString(keys)
	require.NoError(t, err)
	var shown bytes.Buffer
	_, _ = shown.ReadFrom(terminal) // Linux ends a terminal with an error
	require.NoError(t, cmd.Wait(), shown.String())
	return home, shown.String()
}
