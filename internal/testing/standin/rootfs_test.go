package standin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func program(t *testing.T, last elf.ProgType) []byte {
	t.Helper()
	header := elf.Header64{Phoff: uint64(binary.Size(elf.Header64{})), Phnum: 2}
	copy(header.Ident[:], elf.ELFMAG)
	header.Ident[elf.EI_CLASS] = byte(elf.ELFCLASS64)
	var out bytes.Buffer
	require.NoError(t, binary.Write(&out, binary.NativeEndian, header))
	require.NoError(t, binary.Write(&out, binary.NativeEndian, []elf.Prog64{{Type: uint32(elf.PT_LOAD)}, {Type: uint32(last)}}))
	return out.Bytes()
}

func TestOnlyAWholeProgramWithNoLoaderIsStatic(t *testing.T) {
	for name, content := range map[string][]byte{
		"static":  program(t, elf.PT_LOAD),
		"dynamic": program(t, elf.PT_INTERP),
		"cut":     program(t, elf.PT_LOAD)[:100],
		"script":  bytes.Repeat([]byte("#!/bin/sh\n"), 20),
	} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, content, 0o600))
		assert.Equal(t, name == "static", isStatic(path), name)
	}
}
