package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
)

// A blob's file holds, in this order:
//
//   - its bytes;
//   - the CRC-32C of each block of them;
//   - its label, as JSON;
//   - the label's length.
//
// Numbers have four bytes, big-endian. The file is not synced: a reader checks each block before it uses it.

// BlockSize is the unit in which blobs are written and checked.
const BlockSize = 64 << 10

const (
	numberSize   = 4
	maxLabelSize = 4 << 10
)

// ErrDamaged means that a blob's file is not as it was written.
var ErrDamaged = errors.New("the copy is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(block []byte) uint32 { return crc32.Checksum(block, castagnoli) }

func blockCount(size int64) int64 { return (size + BlockSize - 1) / BlockSize }

// footerRoom is enough for a blob's footer, unless its repository's name is very long.
func footerRoom(size int64) int64 { return blockCount(size)*numberSize + 256 }

type label struct {
	Key        Key    `json:"key"`
	Size       int64  `json:"size"`
	Repository string `json:"repository"`
}

// encodeFooter returns what follows a blob's bytes.
func encodeFooter(l label, checksums []uint32) []byte {
	var footer []byte
	for _, sum := range checksums {
		footer = binary.BigEndian.AppendUint32(footer, sum)
	}
	text, _ := json.Marshal(l) // it is plain data
	footer = append(footer, text...)
	return binary.BigEndian.AppendUint32(footer, uint32(len(text)))
}

// readLabel also checks that the file has the length that its label implies.
func readLabel(file *os.File) (label, error) {
	info, err := file.Stat()
	if err != nil {
		return label{}, err
	}
	tail := make([]byte, min(info.Size(), maxLabelSize+numberSize))
	if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil || len(tail) < numberSize {
		return label{}, ErrDamaged
	}
	end := int64(len(tail) - numberSize)
	length := int64(binary.BigEndian.Uint32(tail[end:]))
	var l label
	if length > end || json.Unmarshal(tail[end-length:end], &l) != nil {
		return label{}, ErrDamaged
	}
	if l.Size < 0 || info.Size() != l.Size+blockCount(l.Size)*numberSize+length+numberSize {
		return label{}, ErrDamaged
	}
	return l, nil
}

func readChecksums(file *os.File, size int64) ([]uint32, error) {
	raw := make([]byte, blockCount(size)*numberSize)
	if _, err := file.ReadAt(raw, size); err != nil {
		return nil, ErrDamaged
	}
	checksums := make([]uint32, blockCount(size))
	_, err := binary.Decode(raw, binary.BigEndian, checksums)
	return checksums, err
}
