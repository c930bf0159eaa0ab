package actions

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxUnpacked bounds the work of checking an archive.
const maxUnpacked = 1 << 30

// checkArchive reads a whole archive. It fails unless that is intact, is of the commit,
// and has the one top folder that a runner needs. A runner fails its job on any other.
func checkArchive(archive io.Reader, commit string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	bounded := http.MaxBytesReader(nil, unzipped, maxUnpacked)
	entries := tar.NewReader(bounded)
	var named string
	topFolders := map[string]bool{}
	for len(topFolders) < 2 {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if entry.Typeflag == tar.TypeXGlobalHeader { // git writes the commit there
			named = entry.PAXRecords["comment"]
			continue
		}
		top, _, _ := strings.Cut(entry.Name, "/")
		topFolders[top] = true
	}
	switch {
	case len(topFolders) != 1:
		return errors.New("the archive does not have exactly one top folder")
	case named != commit:
		return fmt.Errorf("the archive is not of the commit %s", commit)
	}
	_, err = io.Copy(io.Discard, bounded) // gzip's checksum comes last
	return err
}
