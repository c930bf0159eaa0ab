// Package textfile reads text as editors save it, and creates files without replacing any.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most bytes that [Read] accepts.
const MaxSize = 1 << 20

// Read returns a file of up to 1 MiB as UTF-8. Its error continues a
// sentence whose subject names the file, and does not hold the path.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	if len(data) > MaxSize {
		return nil, errors.New("is larger than the limit of 1MiB: check that it is the right file")
	}
	return UTF8(data)
}

// UTF8 returns a file's text as valid UTF-8 with no byte order mark.
func UTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return data, err
}
