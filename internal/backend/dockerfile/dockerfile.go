// Package dockerfile reads what must be known before a build with Docker's
// classic builder: the images, files and arguments that a Dockerfile uses, and
// the instructions that the builder cannot follow. It needs no engine.
package dockerfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

const maxBytes = 1 << 20

// Settings are what a Dockerfile's meaning depends on.
type Settings struct {
	// Args holds the user's values for ARG lines.
	Args map[string]string
	// Target is the image's platform, and Native is the engine's.
	Target, Native ocispec.Platform
}

// A Build is all that the builder needs from this host.
type Build struct {
	// Bases are the names of the images in FROM and COPY --from.
	Bases []string
	// Args are the build arguments that the Dockerfile uses: the user's, and those that describe the platforms.
	Args map[string]string
	// ProxyLine is the first line that would store a proxy variable in the image or its history. Zero means none.
	ProxyLine int
	// Warnings are about things that do not stop the build.
	Warnings []string

	text       string
	stageBases []string
	context    *buildContext
}

// Read reads a Dockerfile, and finds the files that it copies from a folder.
// Its error joins one for each line at fault.
func Read(path, contextDir string, settings Settings) (Build, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Build{}, fmt.Errorf("%w: set build to a Dockerfile's path", errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return Build{}, errors.New("it is not a file of at most 1MiB: set build to a Dockerfile's path")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Build{}, err
	}
	s, err := scan(string(text), settings)
	if err != nil {
		return Build{}, err
	}
	files, missing, err := gatherContext(os.DirFS(contextDir), s.sources)
	if err != nil {
		return Build{}, errors.Join(s.err(), fmt.Errorf("read the context %s: %w", contextDir, err))
	}
	for _, source := range missing {
		s.refuse(source.line, "%q is not in %s, or is listed in its %s: add the file, or set build.context", source.pattern, contextDir, ignoreFile)
	}
	if s.err() != nil {
		return Build{}, s.err()
	}
	return Build{
		Bases: s.bases, Args: s.buildArgs, ProxyLine: s.proxyLine, Warnings: s.warnings(),
		text: s.classicText(), stageBases: s.stageBases, context: files,
	}, nil
}

// Generated returns the build of a Dockerfile that PitCrew wrote. Its context has these texts, by name.
func Generated(text string, files map[string]string) Build {
	return Build{text: text, context: &buildContext{generated: files}}
}

// Pack writes the archive for the builder, in which the Dockerfile is [PackedName], and returns its digest.
func (b Build) Pack(ctx context.Context, to io.Writer) (sum string, err error) {
	hash := sha256.New()
	err = b.context.pack(ctx, io.MultiWriter(to, hash), b.text)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
