// Package hostpath tells whether giving a worker one of the host's paths would give it another.
package hostpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Path is a path with what the file system said of it, so that it can be compared with many others at no further I/O.
type Path struct {
	// Name is the path as it was given.
	Name    string
	aliases []alias
}

// An alias is one of the names that [Aliases] returns.
type alias struct {
	name string
	file os.FileInfo // nil if there is none
	// lineage is the file and the folders above it, as far as they exist, without the root.
	lineage []os.FileInfo
}

// Resolve follows a path's links as they are now. It need not exist yet.
func Resolve(name string) Path {
	p := Path{Name: name}
	for _, each := range slices.Compact(Aliases(name)) {
		p.aliases = append(p.aliases, statAlias(each))
	}
	return p
}

// ResolveAll resolves each path that is not empty.
func ResolveAll(names []string) []Path {
	var paths []Path
	for _, name := range names {
		if name != "" {
			paths = append(paths, Resolve(name))
		}
	}
	return paths
}

func statAlias(name string) alias {
	a := alias{name: name}
	if info, err := os.Stat(name); err == nil {
		a.file = info
	}
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if info, err := os.Stat(name); err == nil {
			a.lineage = append(a.lineage, info)
		}
	}
	return a
}

// Overlaps reports whether either path is at or below the other.
func (p Path) Overlaps(other Path) bool {
	return slices.ContainsFunc(p.aliases, func(a alias) bool {
		return slices.ContainsFunc(other.aliases, func(b alias) bool { return a.isUnder(b) || b.isUnder(a) })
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
func (a alias) isUnder(outer alias) bool {
	isOuter := func(info os.FileInfo) bool { return os.SameFile(info, outer.file) }
	return Within(a.name, outer.name) || (outer.file != nil && slices.ContainsFunc(a.lineage, isOuter))
}

// Within reports whether a clean path is dir or below it.
func Within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}
