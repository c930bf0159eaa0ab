package dockerfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/containerd/platforms"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

var (
	// predefined matches the arguments that a RUN gets with no ARG line, and that stay out of the history.
	predefined = regexp.MustCompile(`(?i)^(https?|ftp|no|all)_proxy$`)
	proxyArg   = regexp.MustCompile(`(?i)(^|\s)https?_proxy(=|\s|$)`)
	proxyUse   = regexp.MustCompile(`(?i)\$\{?https?_proxy\b`)
)

// arguments follows a Dockerfile's ARG lines, and decides which values the builder must be given.
type arguments struct {
	settings Settings
	escape   rune
	// automatic holds the values that BuildKit supplies, and the classic builder does not.
	automatic map[string]string
	// global holds the values that a FROM line sees.
	global map[string]string

	buildArgs    map[string]string
	usedGlobally []string // the automatic ones that are used outside the stages
	proxyLine    int
}

func newArguments(settings Settings, escape rune) *arguments {
	a := &arguments{
		settings: settings, escape: escape,
		automatic: map[string]string{}, buildArgs: map[string]string{},
	}
	for prefix, platform := range map[string]ocispec.Platform{"TARGET": settings.Target, "BUILD": settings.Native} {
		platform = platforms.Normalize(platform)
		a.automatic[prefix+"PLATFORM"] = platforms.Format(platform)
		a.automatic[prefix+"OS"] = platform.OS
		a.automatic[prefix+"ARCH"] = platform.Architecture
		a.automatic[prefix+"VARIANT"] = platform.Variant
	}
	for name, value := range settings.Args {
		if _, isAutomatic := a.automatic[name]; isAutomatic {
			a.automatic[name] = value
		}
		if predefined.MatchString(name) {
			a.buildArgs[name] = value
		}
	}
	a.global = maps.Clone(a.automatic)
	return a
}

// Get and Keys make the global values a [shell.EnvGetter].
func (a *arguments) Get(name string) (string, bool) {
	value, ok := a.global[name]
	return value, ok
}

func (a *arguments) Keys() []string { return slices.Collect(maps.Keys(a.global)) }

// declare reads the text of an ARG line, which is global if it comes before the first FROM.
func (a *arguments) declare(text string, global bool) error {
	splitter := shell.NewLex(a.escape)
	splitter.RawQuotes = true
	splitter.RawEscapes = true
	splitter.SkipUnsetEnv = true
	words, err := splitter.ProcessWords(text, shell.EnvsFromSlice(nil))
	if err != nil {
		return err
	}
	for _, word := range words {
		name, fallback, hasDefault := strings.Cut(word, "=")
		value, given := a.settings.Args[name]
		if !given && !hasDefault {
			value, given = a.automatic[name]
		}
		if given {
			a.buildArgs[name] = value
		} else if global && hasDefault {
			value, err = a.expand(fallback)
			if err != nil {
				return err
			}
			delete(a.automatic, name) // as under BuildKit, the default replaces it in every stage
		}
		if global && (given || hasDefault) {
			a.global[name] = value
		}
	}
	return nil
}

// expand fills in the variables of a word in a FROM line, or in an ARG line before the first.
func (a *arguments) expand(word string) (string, error) {
	expanded, err := shell.NewLex(a.escape).ProcessWordWithMatches(word, a)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(expanded.Matched)) {
		value, isAutomatic := a.automatic[name]
		if isAutomatic && !slices.Contains(a.usedGlobally, name) {
			a.usedGlobally = append(a.usedGlobally, name)
			a.buildArgs[name] = value
		}
	}
	return expanded.Result, nil
}

// noteProxy records an instruction that stores a proxy's address. A RUN is stored as it is written.
func (a *arguments) noteProxy(in instruction) {
	declares := in.verb == "ARG" && proxyArg.MatchString(in.rest)
	expands := in.verb != "RUN" && proxyUse.MatchString(in.rest)
	if a.proxyLine == 0 && (declares || expands) {
		a.proxyLine = in.line
	}
}

// warnings names the user's arguments that have no effect.
func (a *arguments) warnings() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(a.settings.Args)) {
		if _, used := a.buildArgs[name]; !used {
			warnings = append(warnings, fmt.Sprintf("build.args.%s is not used, as the Dockerfile has no ARG line for it: check its spelling, or remove it", name))
		}
	}
	return warnings
}
