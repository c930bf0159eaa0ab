package dockerfile

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/docker/go-units"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

const (
	maxContextBytes = 512 << 20
	maxContextFiles = 50_000
	maxLinkDepth    = 40

	ignoreFile = ".dockerignore"
)

// PackedName is the Dockerfile's name in the archive, wherever it lies on the host.
const PackedName = ".pitcrew.Dockerfile"

// A buildContext is the files that a Dockerfile copies, and no others: its
// folder may well hold the config and its credentials.
type buildContext struct {
	dir     fs.FS
	ignored *patternmatcher.PatternMatcher
	files   map[string]fs.FileInfo
	size    int64
	// matches counts the times that a source led to a file that is not ignored.
	matches int
	// generated holds the text of files that PitCrew supplies, by name.
	generated map[string]string
}

// gatherContext also returns the sources that name one file or folder, which is absent or ignored.
func gatherContext(dir fs.FS, sources []source) (c *buildContext, missing []source, err error) {
	c = &buildContext{dir: dir, files: map[string]fs.FileInfo{}}
	if len(sources) == 0 {
		return c, nil, nil
	}
	if _, err := fs.Stat(dir, "."); err != nil {
		return nil, nil, fmt.Errorf("%w: set build.context to a folder", errors.Unwrap(err))
	}
	c.ignored, err = readIgnored(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ignoreFile, err)
	}
	for _, source := range sources {
		before := c.matches
		if err := c.add(source.pattern); err != nil {
			return nil, nil, err
		}
		isLiteral := !strings.ContainsAny(source.pattern, `*?[\"'`)
		if isLiteral && c.matches == before {
			missing = append(missing, source)
		}
	}
	return c, missing, nil
}

func readIgnored(dir fs.FS) (*patternmatcher.PatternMatcher, error) {
	text, err := fs.ReadFile(dir, ignoreFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	patterns, err := ignorefile.ReadAll(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return patternmatcher.New(append(patterns, ignoreFile, PackedName))
}

func (c *buildContext) add(pattern string) error {
	names, err := fs.Glob(c.dir, pattern)
	if err != nil {
		return fmt.Errorf("match %q: %w", pattern, err)
	}
	for _, name := range names {
		if err := c.follow(name, maxLinkDepth); err != nil {
			return err
		}
	}
	return nil
}

// follow adds a source and the links that lead to it. As for the builder, no link leaves the context.
func (c *buildContext) follow(source string, depth int) error {
	parts := strings.Split(source, "/")
	for i := range parts {
		name := path.Join(parts[:i+1]...)
		target, err := fs.ReadLink(c.dir, name)
		if err != nil || name == "." { // not a link
			continue
		}
		if depth == 0 {
			return fmt.Errorf("%s is in a loop of symbolic links: remove it, or list it in %s", name, ignoreFile)
		}
		info, err := fs.Lstat(c.dir, name)
		if err != nil {
			return err
		}
		if err := c.visit(name, fs.FileInfoToDirEntry(info), nil); err != nil || c.files[name] == nil {
			return err
		}
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(name), target)
		}
		return c.follow(inContext(path.Join(target, path.Join(parts[i+1:]...))), depth-1)
	}
	return fs.WalkDir(c.dir, source, c.visit)
}

func (c *buildContext) visit(name string, entry fs.DirEntry, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w: let this user read it, or list it in %s", err, ignoreFile)
	}
	if name == "." || c.files[name] != nil {
		c.matches++
		return nil
	}
	ignored, err := c.ignored.MatchesOrParentMatches(name)
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", ignoreFile, err)
	case ignored && entry.IsDir() && !c.hasExceptionIn(name):
		return fs.SkipDir
	case ignored || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0: // such as a socket
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	c.files[name] = info
	c.matches++
	if info.Mode().IsRegular() {
		c.size += info.Size()
	}
	if c.size > maxContextBytes || len(c.files) > maxContextFiles {
		return fmt.Errorf("the Dockerfile copies more than %s or %d files (the limit was reached at %s): list what the image does not need in %s",
			units.BytesSize(maxContextBytes), maxContextFiles, name, ignoreFile)
	}
	return nil
}

// hasExceptionIn reports whether a line that starts with "!" names something in an ignored folder.
func (c *buildContext) hasExceptionIn(dir string) bool {
	return slices.ContainsFunc(c.ignored.Patterns(), func(p *patternmatcher.Pattern) bool {
		return p.Exclusion() && strings.HasPrefix(p.String(), dir+"/")
	})
}

// pack writes an archive that depends only on the files' names, modes and contents.
func (c *buildContext) pack(ctx context.Context, to io.Writer, dockerfile string) error {
	w := tar.NewWriter(to)
	// The builder hides these two from COPY if they are ignored.
	texts := [][2]string{{PackedName, dockerfile}, {ignoreFile, PackedName + "\n" + ignoreFile}}
	for _, name := range slices.Sorted(maps.Keys(c.generated)) {
		texts = append(texts, [2]string{name, c.generated[name]})
	}
	for _, file := range texts {
		if err := w.WriteHeader(&tar.Header{Name: file[0], Mode: 0o644, Size: int64(len(file[1]))}); err != nil {
			return err
		}
		if _, err := io.WriteString(w, file[1]); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if err := errors.Join(ctx.Err(), c.packFile(w, name)); err != nil {
			return fmt.Errorf("pack %s: %w", name, err)
		}
	}
	return w.Close()
}

func (c *buildContext) packFile(w *tar.Writer, name string) error {
	info := c.files[name]
	header := &tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: int64(info.Mode().Perm())}
	if info.IsDir() {
		return w.WriteHeader(header)
	}
	if !info.Mode().IsRegular() {
		target, err := fs.ReadLink(c.dir, name)
		header.Typeflag = tar.TypeSymlink
		header.Linkname = target
		return errors.Join(err, w.WriteHeader(header))
	}
	file, err := c.dir.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	header.Typeflag = tar.TypeReg
	header.Size = info.Size()
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return err
}
