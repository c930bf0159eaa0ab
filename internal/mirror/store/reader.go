package store

import (
	"context"
	"io"
	"os"
	"slices"
)

// blocksPerRead sets the memory that each reader takes.
const blocksPerRead = 4

// A Reader reads one blob. It goes on working if the blob is evicted.
type Reader struct {
	file *os.File
	// path is where the complete blob is.
	path string
	size int64
	// checksums returns those of at least one block from the first on, and at most of that many.
	checksums func(ctx context.Context, first, most int64) ([]uint32, error)
}

func openReader(path string, key Key) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	l, err := readLabel(file)
	if err == nil && l.Key != key {
		err = ErrDamaged
	}
	var all []uint32
	if err == nil {
		all, err = readChecksums(file, l.Size)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	checksums := func(_ context.Context, first, most int64) ([]uint32, error) {
		return all[first:min(first+most, int64(len(all)))], nil
	}
	return &Reader{file: file, path: path, size: l.Size, checksums: checksums}, nil
}

// CopyTo writes the blob's bytes from start up to end, and waits for those that are still to come.
// It writes no byte that it has not checked. At a damaged one it removes the blob, and returns [ErrDamaged].
func (r *Reader) CopyTo(ctx context.Context, w io.Writer, start, end int64) (copied int64, err error) {
	buffer := make([]byte, min(blocksPerRead*BlockSize, r.size))
	for position := start; position < end; position = start + copied {
		first := position / BlockSize
		data, err := r.readBlocks(ctx, buffer, first)
		if err != nil {
			return copied, err
		}
		offset := first * BlockSize
		n, err := w.Write(data[position-offset : min(end-offset, int64(len(data)))])
		copied += int64(n)
		if err != nil {
			return copied, err
		}
	}
	return copied, nil
}

// readBlocks returns one or more checked blocks.
func (r *Reader) readBlocks(ctx context.Context, buffer []byte, first int64) ([]byte, error) {
	want, err := r.checksums(ctx, first, blocksPerRead)
	if err != nil {
		return nil, err
	}
	offset := first * BlockSize
	data := buffer[:min(int64(len(want))*BlockSize, r.size-offset)]
	if _, err := r.file.ReadAt(data, offset); err != nil || !slices.Equal(checksumsOf(data), want) {
		_ = os.Remove(r.path) // it may have been evicted
		return nil, ErrDamaged
	}
	return data, nil
}

func checksumsOf(data []byte) (sums []uint32) {
	for block := range slices.Chunk(data, BlockSize) {
		sums = append(sums, checksum(block))
	}
	return sums
}

// Close closes the blob's file.
func (r *Reader) Close() error { return r.file.Close() }
