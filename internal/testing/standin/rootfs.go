package standin

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
)

var (
	tools       = []string{"cat", "chown", "df", "du", "env", "grep", "id", "ls", "mkdir", "rm", "sleep", "tail", "touch"}
	libraryPath = regexp.MustCompile(`(/\S+) \(0x`)
)

// A tree is a file system, by absolute path.
type tree map[string]node

type node struct {
	kind    byte // a tar type flag
	mode    int64
	target  string
	content []byte
}

// rootFS returns the image's files as a tar archive.
func rootFS(ctx context.Context, opts Options) ([]byte, error) {
	t := tree{}
	t.add("/tmp", node{kind: tar.TypeDir, mode: 0o1777})
	t.add(opts.RunnerDir, node{kind: tar.TypeDir, mode: 0o777})
	t.addFile("/etc/passwd", []byte("root:x:0:0::/root:/bin/sh\nrunner:x:1001:1001::"+opts.RunnerDir+":/bin/sh\n"))
	t.addFile("/etc/group", []byte("root:x:0:\nrunner:x:1001:\n"))
	if err := t.addTools(ctx, opts.ShellOnly); err != nil {
		return nil, err
	}
	if opts.RunScript != "" {
		t.addFile(path.Join(opts.RunnerDir, "run.sh"), []byte(opts.RunScript))
	}
	for name, source := range opts.Programs {
		if err := t.addProgram(ctx, name, source); err != nil {
			return nil, err
		}
	}
	for name, text := range opts.Files {
		t.addFile(name, []byte(text))
	}
	for name, target := range opts.Links {
		t.addLink(name, target)
	}
	return t.archive()
}

func (t tree) addTools(ctx context.Context, shellOnly bool) error {
	names := append([]string{"sh"}, tools...)
	if shellOnly {
		// Not busybox, whose shell may have the tools built in.
		names = names[:1]
	} else if busybox, err := exec.LookPath("busybox"); err == nil && isStatic(busybox) {
		for _, name := range names {
			t.addLink("/bin/"+name, "busybox")
		}
		return t.addProgram(ctx, "/bin/busybox", busybox)
	}
	for _, name := range names {
		source, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if err := t.addProgram(ctx, "/bin/"+name, source); err != nil {
			return err
		}
	}
	return nil
}

func (t tree) addProgram(ctx context.Context, name, source string) error {
	sources := map[string]string{name: source}
	if !isStatic(source) {
		listing, err := exec.CommandContext(ctx, "ldd", source).Output()
		if err != nil {
			return fmt.Errorf("list the libraries of %s with ldd: %w", source, err)
		}
		for _, match := range libraryPath.FindAllStringSubmatch(string(listing), -1) {
			sources[match[1]] = match[1]
		}
	}
	for name, source := range sources {
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		t.addFile(name, content)
	}
	return nil
}

// isStatic reports whether a file is a 64-bit program that names no dynamic loader. It reads
// the headers itself, as elf.Open would link in DWARF and its decompressors.
func isStatic(name string) bool {
	program, err := os.Open(name)
	if err != nil {
		return false
	}
	defer program.Close()
	var header elf.Header64
	if binary.Read(program, binary.NativeEndian, &header) != nil ||
		string(header.Ident[:len(elf.ELFMAG)]) != elf.ELFMAG || elf.Class(header.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return false
	}
	segments := make([]elf.Prog64, header.Phnum)
	if binary.Read(io.NewSectionReader(program, int64(header.Phoff), int64(binary.Size(segments))), binary.NativeEndian, segments) != nil {
		return false
	}
	return !slices.ContainsFunc(segments, func(p elf.Prog64) bool { return elf.ProgType(p.Type) == elf.PT_INTERP })
}

func (t tree) addFile(name string, content []byte) {
	t.add(name, node{kind: tar.TypeReg, mode: 0o755, content: content})
}

func (t tree) addLink(name, target string) {
	t.add(name, node{kind: tar.TypeSymlink, mode: 0o777, target: target})
}

func (t tree) add(name string, n node) {
	name = path.Join("/", name)
	t[name] = n
	for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
		if _, exists := t[dir]; !exists {
			t[dir] = node{kind: tar.TypeDir, mode: 0o755}
		}
	}
}

func (t tree) archive() ([]byte, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		n := t[name]
		if err := w.WriteHeader(&tar.Header{Typeflag: n.kind, Name: name[1:], Mode: n.mode, Linkname: n.target, Size: int64(len(n.content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(n.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
