package inert

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const indent = "  "

// WriteJSON prints a value, indented, with every control and invisible character
// escaped. So are the characters in also, which must be none that JSON itself is written with.
func WriteJSON[T any](w io.Writer, value T, also string) error {
	var text bytes.Buffer
	if err := newEncoder(&text, "").Encode(value); err != nil {
		return err
	}
	_, err := w.Write(escape(text.Bytes(), also))
	return err
}

// WriteJSONList prints what [WriteJSON] would for a slice of the items, and holds only one at a time.
// After an error the array is left open, so that no program takes it for the whole list.
func WriteJSONList[T any](w io.Writer, items iter.Seq2[T, error], also string) error {
	out := bufio.NewWriter(w)
	var text bytes.Buffer
	encoder := newEncoder(&text, indent)
	separator, end := "[", "[]\n"
	for item, err := range items {
		if err != nil {
			return err
		}
		text.Reset()
		text.WriteString(separator + "\n" + indent)
		if err := encoder.Encode(item); err != nil {
			return err
		}
		if _, err := out.Write(escape(bytes.TrimSuffix(text.Bytes(), []byte("\n")), also)); err != nil {
			return err
		}
		separator, end = ",", "\n]\n"
	}
	fmt.Fprint(out, end)
	return out.Flush()
}

func newEncoder(w io.Writer, prefix string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent(prefix, indent)
	encoder.SetEscapeHTML(false)
	return encoder
}

// escape returns JSON text itself, or a copy if any of its characters needs an escape.
func escape(text []byte, also string) []byte {
	needsEscape := func(r rune) bool {
		hidden := unicode.IsControl(r) || (r > unicode.MaxASCII && unicode.Is(unicode.Cf, r))
		return (hidden && r != '\n') || strings.ContainsRune(also, r)
	}
	if !bytes.ContainsFunc(text, needsEscape) {
		return text
	}
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if !needsEscape(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
