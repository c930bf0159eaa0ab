// Command manual rewrites the parts of docs/reference that come from the code: the config's keys from
// their doc tags, and the commands from their help. It also draws the chart of the performance page.
// Its tests check the whole manual. To run it:
//
//	go generate ./internal/manual
package main

//go:generate go run . ../..

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/pitcrew/pitcrew/internal/cli"
	schedulescli "github.com/pitcrew/pitcrew/internal/schedules/cli"
)

// A page is a file that is written by hand, except for its sections.
type page struct {
	path     string // from the repository's root
	sections []section
}

// A section is generated text, which stands between two marks with its name.
type section struct{ name, text string }

func pages() []page {
	return []page{
		{"docs/reference/configuration.md", keySections()},
		{"docs/reference/commands.md", []section{commandSection(cli.Model()), commandSection(schedulescli.Model())}},
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go generate ./internal/manual")
	}
	for _, p := range pages() {
		if err := p.rewrite(os.Args[1]); err != nil {
			log.Fatal(err)
		}
	}
	if err := rewriteChart(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func rewriteChart(root string) error {
	text, err := os.ReadFile(filepath.Join(root, chartSource))
	if err != nil {
		return err
	}
	steps, err := stepsIn(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", chartSource, err)
	}
	return os.WriteFile(filepath.Join(root, chartFile), []byte(drawChart(steps)), 0o644)
}

func (p page) rewrite(root string) error {
	path := filepath.Join(root, p.path)
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := p.fill(string(old))
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// fill returns the page's text with its sections brought up to date.
func (p page) fill(text string) (string, error) {
	for _, s := range p.sections {
		start := "<!-- generated:" + s.name + " -->"
		end := "<!-- end:" + s.name + " -->"
		before, rest, _ := strings.Cut(text, start)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return "", fmt.Errorf("%s has no place for %s: add the lines %s and %s", p.path, s.name, start, end)
		}
		text = before + start + "\n\n" + strings.TrimSpace(s.text) + "\n\n" + end + after
	}
	return text, nil
}
