package dockerfile

import "strings"

// WithBases returns the build with other images in its FROM lines. The keys of
// others are names as [Build.Bases] has them, or as a generated Dockerfile writes them.
func (b Build) WithBases(others map[string]string) Build {
	escape := string(escapeOf(b.text))
	lines := strings.Split(strings.TrimPrefix(b.text, byteOrderMark), "\n")
	stage := 0
	for _, in := range split(b.text) {
		if in.verb != "FROM" {
			continue
		}
		name, alias := cutWord(in.rest)
		if stage < len(b.stageBases) {
			name = b.stageBases[stage]
		}
		stage++
		if other, ok := others[name]; ok {
			first := in.line - 1
			_, count := join(lines[first:], escape)
			clear(lines[first : first+count]) // the later lines keep their numbers
			lines[first] = strings.TrimSpace("FROM " + other + " " + alias)
		}
	}
	b.text = strings.Join(lines, "\n")
	return b
}
