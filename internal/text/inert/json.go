package inert

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
)

// WriteJSON prints a value, indented, with every control and invisible character
// escaped. So are the characters in also, which must be none that JSON itself is written with.
func WriteJSON[T any](w io.Writer, value T, also string) error {
	var text, escaped strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range text.String() {
		if (r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf)) || strings.ContainsRune(also, r) {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&escaped, `\u%04x`, unit)
			}
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, escaped.String())
	return err
}
