package console

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

func (v signInView) html() g.Node {
	title := "Sign in to see this console"
	if v.Spent {
		title = "This link has expired or has been used"
	}
	return box("card empty", key("sign-in"), h.Data("wanted", v.Wanted),
		h.H1(text(title)),
		h.P(text("Run "), code("pitcrew console"), text(" on the manager's host, as the manager's user. It gives a link that signs one browser in.")),
		h.P(text("For a demo or another program, open the link that it gives.")),
	)
}
