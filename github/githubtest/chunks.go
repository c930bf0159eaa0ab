package githubtest

import (
	"io"
	"slices"
)

const chunkSize = 1 << 20

// chunks is content in pieces, so that blocks become a blob with no copy. No piece is empty or ever changes.
type chunks struct {
	pieces [][]byte
	ends   []int64 // the offset after each piece
}

// readChunks reads exactly size bytes, and allocates only as they arrive.
func readChunks(r io.Reader, size int64) (chunks, error) {
	var c chunks
	for c.size() < size {
		piece := make([]byte, min(size-c.size(), chunkSize))
		if _, err := io.ReadFull(r, piece); err != nil {
			return chunks{}, err
		}
		c.add(piece)
	}
	return c, nil
}

func (c *chunks) add(pieces ...[]byte) {
	for _, piece := range pieces {
		c.ends = append(c.ends, c.size()+int64(len(piece)))
		c.pieces = append(c.pieces, piece)
	}
}

func (c chunks) size() int64 {
	if len(c.ends) == 0 {
		return 0
	}
	return c.ends[len(c.ends)-1]
}

func (c chunks) reader() *io.SectionReader { return io.NewSectionReader(c, 0, c.size()) }

func (c chunks) ReadAt(p []byte, offset int64) (n int, err error) {
	i, _ := slices.BinarySearch(c.ends, offset+1)
	for ; n < len(p); i++ {
		if i == len(c.pieces) {
			return n, io.EOF
		}
		start := c.ends[i] - int64(len(c.pieces[i]))
		n += copy(p[n:], c.pieces[i][offset+int64(n)-start:])
	}
	return n, nil
}
