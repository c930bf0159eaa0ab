// Package hostpath tells whether giving a worker one of the host's paths would give it another.
package hostpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Overlap reports whether either path is at or below the other, once links are followed.
func Overlap(first, second string) bool {
	others := Aliases(second)
	return slices.ContainsFunc(Aliases(first), func(a string) bool {
		return slices.ContainsFunc(others, func(b string) bool { return isUnder(a, b) || isUnder(b, a) })
	})
}

// Aliases returns a path as it is written, and as it is after each link on it
// has been followed. It need not exist yet.
func Aliases(name string) []string {
	const maxLinks = 40
	if whole, err := filepath.Abs(name); err == nil {
		name = whole
	}
	names := []string{name}
	if end, err := filepath.EvalSymlinks(name); err == nil {
		names = append(names, end)
	}
	for len(names) < maxLinks {
		next, followed := followLink(name)
		if !followed {
			break
		}
		name = next
		names = append(names, name)
	}
	return names
}

// followLink replaces the first link on an absolute path by its target.
func followLink(name string) (string, bool) {
	dir := "/"
	elements := strings.Split(name, "/")
	for i, element := range elements {
		target, err := os.Readlink(filepath.Join(dir, element))
		if err != nil {
			dir = filepath.Join(dir, element)
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return filepath.Join(target, filepath.Join(elements[i+1:]...)), true
	}
	return name, false
}

// isUnder reports whether a path is at or below another, by name or, as with a
// bind mount or a hard link, by identity.
func isUnder(name, under string) bool {
	if Within(name, under) {
		return true
	}
	outer, err := os.Stat(under)
	for ; err == nil && name != "/"; name = filepath.Dir(name) {
		if info, err := os.Stat(name); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// Within reports whether a clean path is dir or below it.
func Within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}
