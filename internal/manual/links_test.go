package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	heading    = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	// link matches [text](target), [name]: target, and the attributes of HTML.
	link = regexp.MustCompile(`(?m)(?:\]\(|^\[[^\]]+\]: +|(?:href|src|srcset)=")([^\s)"]+)`)
	// mention matches a page of the manual in source code, but not one in another site's URL.
	mention = regexp.MustCompile(`(?:^|[^\w/]|\.\./|/pitcrew/blob/main/)(docs/[\w/-]+\.(?:md|png|svg)(?:#[\w-]+)?)`)
)

// filesOf returns the text of every file with one of the extensions, by its path.
func filesOf(t *testing.T, repo fs.FS, extensions ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata"):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains(extensions, path.Ext(name)):
			return nil
		}
		text, err := fs.ReadFile(repo, name)
		files[name] = string(text)
		return err
	}))
	return files
}

// anchorsOf returns the anchors of a page's headings. GitHub numbers those that repeat.
func anchorsOf(page string) (anchors []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		name := anchor(match[1])
		if seen[name] == 0 {
			anchors = append(anchors, name)
		} else {
			anchors = append(anchors, fmt.Sprintf("%s-%d", name, seen[name]))
		}
		seen[name]++
	}
	return anchors
}

// brokenLinks lists the links in Markdown, and the mentions in other files, that lead nowhere.
func brokenLinks(t *testing.T, repo fs.FS) (broken []string) {
	t.Helper()
	pages := filesOf(t, repo, ".md")
	anchors := map[string][]string{}
	for name, text := range pages {
		anchors[name] = anchorsOf(text)
	}
	check := func(from, target string) {
		file, fragment, _ := strings.Cut(target, "#")
		_, err := fs.Stat(repo, path.Clean(file))
		lacksHeading := fragment != "" && path.Ext(file) == ".md" && !slices.Contains(anchors[file], fragment)
		if err != nil || lacksHeading {
			broken = append(broken, from+": "+target)
		}
	}

	for name, text := range pages {
		prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			switch target := match[1]; {
			case strings.Contains(target, ":"): // another site
			case strings.HasPrefix(target, "#"):
				check(name, name+target)
			default:
				check(name, path.Join(path.Dir(name), target))
			}
		}
	}
	for name, text := range filesOf(t, repo, ".go", ".yml") {
		if !strings.Contains(text, "docs/") { // far quicker than the pattern
			continue
		}
		for _, match := range mention.FindAllStringSubmatch(text, -1) {
			check(name, match[1])
		}
	}
	return broken
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS(root)) {
		t.Errorf("%s does not exist", link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const docs = "docs/" // so that this file mentions no missing page
	repo := fstest.MapFS{
		docs + "a.md": {Data: []byte("# `max`, and more\n## Limits\n## Limits\n```\n# comment\n[code](no.md)\n```\n" +
			"[1](#max-and-more) [2](a.md#limits-1) [3](../main.go) [4](https://example.com/no.md) `[code](no.md)`\n" +
			"[5](#comment) [6](b.md) <img src=\"c.png\">\n")},
		"main.go": {Data: []byte("// " + docs + "a.md#limits, " + docs + "d.md, https://example.com/" + docs + "no.md")},
	}
	assert.ElementsMatch(t, []string{
		docs + "a.md: " + docs + "a.md#comment",
		docs + "a.md: " + docs + "b.md",
		docs + "a.md: " + docs + "c.png",
		"main.go: " + docs + "d.md",
	}, brokenLinks(t, repo))
}
