package fakerunner

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A masker hides a job's secrets in its output and in the trace.
type masker struct {
	secrets []string // longest first, as one may hold another
}

func newMasker(secrets []string) *masker {
	m := new(masker)
	for _, secret := range secrets {
		m.add(secret)
	}
	return m
}

// add hides each line of a secret, also as JSON writes it.
func (m *masker) add(secret string) {
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		quoted, _ := json.Marshal(line) // a string always encodes
		m.secrets = append(m.secrets, line, string(quoted[1:len(quoted)-1]))
	}
	slices.SortFunc(m.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func (m *masker) mask(text string) string {
	for _, secret := range m.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

// maskOutput obeys ::add-mask:: in a step's output, and drops ::debug:: lines.
func (m *masker) maskOutput(output string) string {
	var shown strings.Builder
	for line := range strings.Lines(output) {
		secret, isSecret := strings.CutPrefix(line, "::add-mask::")
		switch {
		case isSecret:
			m.add(secret)
		case !strings.HasPrefix(line, "::debug::"):
			shown.WriteString(m.mask(line))
		}
	}
	return shown.String()
}
