package dockerfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/containerd/platforms"
	"github.com/distribution/reference"
	"github.com/moby/buildkit/frontend/dockerfile/command"
)

var gitSource = regexp.MustCompile(`^(git@|git://|ssh://|https?://.*\.git(#.*)?$)`)

// classicFlags are those that the classic builder honours. Some versions ignore others without a word.
var classicFlags = map[string][]string{
	"FROM":        {"platform"},
	"COPY":        {"from", "chown"},
	"ADD":         {"chown"},
	"HEALTHCHECK": {"interval", "timeout", "start-period", "start-interval", "retries"},
}

// alternatives say what to do in place of a flag that needs BuildKit.
var alternatives = map[string]string{
	"mount":    "remove it, and COPY any files that the command needs",
	"link":     "remove it, as it only affects the layer cache",
	"chmod":    "remove it, and add a RUN chmod line",
	"checksum": "remove it, and add a RUN line that checks the file with sha256sum",
	"network":  "remove it, as builds join docker.network",
	"exclude":  "remove it, and list the files in " + ignoreFile,
}

const buildItYourself = "build the image yourself, and set image to its name"

// A scanner collects what a Dockerfile's instructions use. The engine judges the rest.
type scanner struct {
	*arguments
	text       string
	firstLine  int // of the first instruction
	bases      []string
	stageBases []string // what each FROM line names, with its variables expanded
	sources    []source
	stages     []string // in lower case; empty for one with no name
	faults     []fault
}

// A source is what a COPY or ADD reads.
type source struct {
	line    int
	pattern string // relative to the context
}

type fault struct {
	line int
	text string
}

// scan returns an error only for text that is no Dockerfile at all. The faults of its lines are in the scanner.
func scan(text string, settings Settings) (*scanner, error) {
	instructions := split(text)
	if !slices.ContainsFunc(instructions, func(in instruction) bool { return in.verb == "FROM" }) {
		return nil, errors.New("it has no FROM line: start it with one that names the base image, and save it as UTF-8 with LF or CRLF line ends")
	}
	s := &scanner{arguments: newArguments(settings, escapeOf(text)), text: text, firstLine: instructions[0].line}
	for _, in := range instructions {
		s.checkSupport(in)
		err := s.read(in)
		if err != nil {
			s.refuse(in.line, "%v", err)
		}
	}
	return s, nil
}

func (s *scanner) refuse(line int, format string, args ...any) {
	s.faults = append(s.faults, fault{line, fmt.Sprintf(format, args...)})
}

// err joins the faults, in the order of the file.
func (s *scanner) err() error {
	byLine := slices.SortedStableFunc(slices.Values(s.faults), func(a, b fault) int { return a.line - b.line })
	var errs []error
	for _, f := range byLine {
		errs = append(errs, fmt.Errorf("line %d: %s", f.line, f.text))
	}
	return errors.Join(errs...)
}

// checkSupport refuses what the classic builder cannot do.
func (s *scanner) checkSupport(in instruction) {
	if _, known := command.Commands[strings.ToLower(in.verb)]; !known {
		s.refuse(in.line, "%.40q is not an instruction: check its spelling, and whether the line before it should end with %c", in.verb, escapeOf(s.text))
		return
	}
	for _, f := range in.flags {
		if !slices.Contains(classicFlags[in.verb], f.name) {
			s.refuseFeature(in.line, fmt.Sprintf("%.40q", in.verb+" --"+f.name), cmp.Or(alternatives[f.name], "remove it, or "+buildItYourself))
		}
	}
	if in.hasHereDocument {
		s.refuseFeature(in.line, "a here-document", "put the text in a file and COPY it")
	}
}

func (s *scanner) refuseFeature(line int, feature, remedy string) {
	s.refuse(line, "PitCrew uses Docker's classic builder, which does not support %s: %s", feature, remedy)
}

func (s *scanner) read(in instruction) error {
	s.noteProxy(in)
	switch in.verb {
	case "ARG":
		return s.declare(in.rest, len(s.stages) == 0)
	case "FROM":
		return s.beginStage(in)
	case "COPY", "ADD":
		return s.readCopy(in)
	}
	return nil
}

func (s *scanner) beginStage(in instruction) error {
	written, rest := cutWord(in.rest)
	_, stage := cutWord(rest) // after AS
	err := errors.Join(s.checkPlatform(in.flag("platform")), s.addFrom(written))
	s.stages = append(s.stages, strings.ToLower(stage))
	return err
}

// checkPlatform refuses a stage for another platform, as one name holds one platform's image on most engines.
func (s *scanner) checkPlatform(written string) error {
	name, err := s.expand(written)
	if err != nil || name == "" {
		return err
	}
	platform, err := platforms.Parse(name)
	if err != nil || !platforms.NewMatcher(s.settings.Target).Match(platform) {
		return fmt.Errorf("--platform is %q, but every stage is built for %s: remove --platform, and set docker.platform", name, platforms.Format(s.settings.Target))
	}
	return nil
}

func (s *scanner) addFrom(written string) error {
	name, err := s.expand(written)
	if err != nil {
		return err
	}
	s.stageBases = append(s.stageBases, name)
	err = s.addBase(name)
	if err != nil && name != written {
		return fmt.Errorf("%q becomes %q, which is not an image's name: give its variables values in build.args, or in ARG lines before the first FROM", written, name)
	}
	return err
}

func (s *scanner) addBase(name string) error {
	isStage := name != "" && slices.Contains(s.stages, strings.ToLower(name))
	if isStage || name == "scratch" || slices.Contains(s.bases, name) {
		return nil
	}
	if _, err := reference.ParseAnyReference(name); err != nil {
		return fmt.Errorf("%q is not the name of an image or an earlier stage: write one such as ubuntu:24.04", name)
	}
	s.bases = append(s.bases, name)
	return nil
}

func (s *scanner) readCopy(in instruction) error {
	from := strings.Trim(in.flag("from"), `"'`)
	_, notNumber := strconv.Atoi(from)
	switch {
	case in.hasHereDocument, notNumber == nil:
		return nil
	case strings.Contains(from, "$"):
		return errors.New("COPY --from cannot have a variable: name the image in a FROM line with AS NAME, and copy from NAME")
	case from != "":
		return s.addBase(from)
	}
	var words []string
	if json.Unmarshal([]byte(in.rest), &words) != nil {
		words = strings.Fields(in.rest)
	}
	if len(words) < 2 {
		return errors.New(in.verb + " needs a source and a destination")
	}
	for _, word := range words[:len(words)-1] {
		s.addSource(in.line, strings.Trim(word, `"'`))
	}
	return nil
}

func (s *scanner) addSource(line int, name string) {
	if gitSource.MatchString(name) {
		s.refuseFeature(line, "a Git repository as a source", "use RUN git clone")
		return
	}
	// A variable's value may come from the base image, so it stands for any name.
	known, _, varies := strings.Cut(name, "$")
	switch {
	case strings.Contains(name, "://"):
	case varies:
		s.sources = append(s.sources, source{line, inContext(known + "*")})
	default:
		s.sources = append(s.sources, source{line, inContext(name)})
	}
}

// classicText returns the Dockerfile with an ARG line for each variable that only BuildKit declares by itself.
func (s *scanner) classicText() string {
	if len(s.usedGlobally) == 0 {
		return s.text
	}
	lines := strings.Split(strings.TrimPrefix(s.text, byteOrderMark), "\n")
	declaration := "ARG " + strings.Join(s.usedGlobally, " ")
	return strings.Join(slices.Insert(lines, s.firstLine-1, declaration), "\n")
}

// inContext cleans a path as the builder does, for which the context is the root.
func inContext(name string) string { return path.Join(".", path.Join("/", name)) }
