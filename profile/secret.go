package profile

const masked = "[secret]"

// A Secret is text that must reach no log, status or file. It prints and
// encodes as "[secret]". The zero value is the empty secret.
type Secret struct {
	// Behind a pointer, because fmt ignores the methods of a value that it
	// reaches through an unexported field.
	text *string
}

// NewSecret wraps text.
func NewSecret(text string) Secret { return Secret{&text} }

// Reveal returns the text.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// String returns a mask.
func (Secret) String() string { return masked }

// MarshalText returns a mask.
func (Secret) MarshalText() ([]byte, error) { return []byte(masked), nil }
