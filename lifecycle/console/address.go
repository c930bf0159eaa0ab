package console

import (
	"io"
	"strings"

	g "maragu.dev/gomponents"
)

// Views give a page's address from the console's root, such as /jobs. The prefix
// and the path of the reader's session are put in front as the markup is written.

// A rootedWriter takes the markup for a reader whose pages are under root.
type rootedWriter struct {
	io.Writer
	root string
}

// WriteString spares a copy of each piece of markup.
func (w rootedWriter) WriteString(s string) (int, error) { return io.WriteString(w.Writer, s) }

// An addressAttr is an attribute whose value is an address.
type addressAttr struct{ name, address string }

func href(address string) g.Node { return addressAttr{"href", address} }

func (addressAttr) Type() g.NodeType { return g.AttributeType }

func (a addressAttr) Render(w io.Writer) error {
	if rooted, ok := w.(rootedWriter); ok && strings.HasPrefix(a.address, "/") {
		a.address = rooted.root + a.address
	}
	return g.Attr(a.name, a.address).Render(w)
}
