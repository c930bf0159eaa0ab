package docker

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/internal/lazy"
)

var (
	escapeDirective = lazy.Regexp("(?i)\\A(?:#.*=.*\\n)*?#\\s*escape\\s*=\\s*`")
	hereDocument    = lazy.Regexp(`^\d*<<-?["']?[A-Za-z_]\w*["']?$`)
)

// A dockerfile is what must be known before a build: the images and files that
// it reads. The engine judges the rest. BuildKit's parser would bring in
// protobuf and dictate the version of the Docker client.
type dockerfile struct {
	bases   []string // images' names
	sources []string // patterns, relative to the context

	args   map[string]string // those declared before the first stage
	stages []string          // in lower case; empty for one with no name
}

func scanDockerfile(text string) (dockerfile, error) {
	d := dockerfile{args: map[string]string{}}
	for _, line := range instructions(text) {
		if err := d.scan(line); err != nil {
			return d, fmt.Errorf("%q: %w", line, err)
		}
	}
	if len(d.stages) == 0 {
		return d, errors.New("it has no FROM line: start it with one such as FROM " + DefaultImage + ", and save it as UTF-8")
	}
	return d, nil
}

// instructions drops comments and joins continued lines.
func instructions(text string) []string {
	text = strings.TrimPrefix(text, "\ufeff")
	escape := `\`
	if escapeDirective().MatchString(text) {
		escape = "`"
	}
	var lines []string
	var continued bool
	for line := range strings.Lines(text) {
		if bare := strings.TrimSpace(line); bare == "" || bare[0] == '#' {
			continue
		}
		if !continued {
			lines = append(lines, "")
		}
		line, continued = strings.CutSuffix(strings.TrimRight(line, " \t\r\n"), escape)
		lines[len(lines)-1] += line
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
}

func (d *dockerfile) scan(line string) error {
	words := strings.Fields(line)
	verb, words := strings.ToUpper(words[0]), words[1:]
	flags := map[string]string{}
	for ; len(words) > 0 && strings.HasPrefix(words[0], "--"); words = words[1:] {
		name, value, _ := strings.Cut(words[0][2:], "=")
		flags[name] = value
	}
	copies := verb == "COPY" || verb == "ADD"
	switch {
	case len(words) == 0:
	case (copies || verb == "RUN") && slices.ContainsFunc(words, hereDocument().MatchString):
		return errors.New("a here-document needs BuildKit, and PitCrew uses the classic builder: put the text in a file and COPY it")
	case verb == "ARG" && len(d.stages) == 0:
		for _, word := range words {
			name, value, _ := strings.Cut(word, "=")
			d.args[name] = d.expand(value)
		}
	case verb == "FROM" && flags["platform"] != "":
		return errors.New("every stage is built for one platform: drop --platform, and set docker.platform")
	case verb == "FROM":
		d.addBase(d.expand(words[0]))
		d.stages = append(d.stages, strings.ToLower(strings.Join(words[min(2, len(words)):], "")))
	case copies && flags["from"] != "":
		if _, err := strconv.Atoi(flags["from"]); err != nil {
			d.addBase(strings.Trim(flags["from"], `"'`))
		}
	case copies:
		d.addSources(line, words)
	}
	return nil
}

// expand fills in $NAME, ${NAME}, ${NAME:-default} and ${NAME:+other}.
func (d *dockerfile) expand(word string) string {
	return os.Expand(strings.NewReplacer(`"`, "", "'", "").Replace(word), func(name string) string {
		if name, fallback, ok := strings.Cut(name, ":-"); ok && d.args[name] == "" {
			return d.expand(fallback)
		}
		if name, other, ok := strings.Cut(name, ":+"); ok && d.args[name] != "" {
			return d.expand(other)
		}
		name, _, _ = strings.Cut(name, ":")
		return d.args[name]
	})
}

func (d *dockerfile) addBase(name string) {
	isStage := name != "" && slices.Contains(d.stages, strings.ToLower(name))
	if !isStage && name != "scratch" && !slices.Contains(d.bases, name) {
		d.bases = append(d.bases, name)
	}
}

func (d *dockerfile) addSources(line string, words []string) {
	var list []string
	if _, rest, _ := strings.Cut(line, "["); words[0][0] == '[' && json.Unmarshal([]byte("["+rest), &list) == nil && len(list) > 0 {
		words = list
	}
	for _, source := range words[:len(words)-1] {
		if strings.Contains(source, "://") {
			continue
		}
		// A variable's value may come from the base image, so it stands for any name.
		source = strings.Trim(source, `"'`)
		if known, _, varies := strings.Cut(source, "$"); varies {
			source = known + "*"
		}
		d.sources = append(d.sources, inContext(source))
	}
}

// inContext cleans a path as the builder does, for which the context is the root.
func inContext(name string) string { return path.Join(".", path.Join("/", name)) }
