package console

import (
	"net/http"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

type configView []configLine

// A configLine is a line of YAML, cut up to be coloured.
type configLine struct {
	Number              int
	Key, Value, Comment string
}

func (c *Handler) config(*http.Request) (page, error) {
	var source string
	if c.Config != nil {
		source = c.Config()
	}
	var lines configView
	for text := range strings.Lines(source) {
		text = inert.Line(strings.TrimRight(text, "\r\n"))
		line := configLine{Number: len(lines) + 1, Value: text}
		key, _, found := strings.Cut(text+" ", ": ")
		switch {
		case strings.HasPrefix(strings.TrimSpace(text), "#"):
			line.Value = ""
			line.Comment = text
		case found && !strings.Contains(strings.TrimLeft(key, " -"), " "):
			line.Key = key
			line.Value = text[len(key):]
		}
		lines = append(lines, line)
	}
	return page{Title: "Config", Section: "config", Content: lines}, nil
}
