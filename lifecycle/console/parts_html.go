package console

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// Markup is built in Go, as html/template looks methods up by name, for which the linker keeps
// every method in the program. Text and attributes are escaped, but an address is taken as it
// is: build it with jobPath, profilePath or package url, or check it as runLink does. Write it with href.

// text shows a string as it is, less any terminal escapes and controls.
func text(s string) g.Node { return g.Text(inert.Line(s)) }

func textf(format string, args ...any) g.Node { return text(fmt.Sprintf(format, args...)) }

func code(s string) g.Node { return h.Code(text(s)) }

func small(s string) g.Node { return h.Small(text(s)) }

func link(address, label string) g.Node { return h.A(href(address), text(label)) }

func profileLink(name string) g.Node { return link(profilePath(name), name) }

func button(address, label string, attributes ...g.Node) g.Node {
	return h.A(h.Class("button"), href(address), g.Group(attributes), text(label))
}

// key tells the script which element of an updated page takes this one's place.
func key(name string) g.Node { return h.Data("key", name) }

// keep marks an element that an update leaves as it is.
func keep() g.Node { return g.Attr("data-keep") }

func decorative() g.Node { return h.Aria("hidden", "true") }

func box(class string, children ...g.Node) g.Node { return h.Div(h.Class(class), g.Group(children)) }

func head(title string, beside g.Node) g.Node { return box("head", h.H2(text(title)), beside) }

func pill(code string) g.Node { return h.Span(h.Class("pill "+tone(code)), text(words(code))) }

func tags(labels []string) g.Node {
	return g.Map(labels, func(label string) g.Node { return h.Span(h.Class("tag"), text(label)) })
}

// fact is an entry of a description list.
func fact(name string, value ...g.Node) g.Node { return h.Div(h.Dt(text(name)), h.Dd(value...)) }

func columns(class string, names ...string) g.Node {
	return g.Map(names, func(name string) g.Node { return h.Th(h.Scope("col"), g.If(class != "", h.Class(class)), text(name)) })
}

func figures(all ...string) g.Node {
	return g.Map(all, func(figure string) g.Node { return h.Td(h.Class("number"), text(figure)) })
}

func notice(tone, name, lead, rest string) g.Node {
	return h.P(h.Class("notice "+tone), key(name), h.Span(h.Strong(text(lead)), text(" "+rest)))
}

func warnings(all []string) g.Node {
	return g.Map(all, func(warning string) g.Node { return notice("warn", "warning", "Warning:", warning) })
}

func historyOff() g.Node {
	return box("card empty", h.H2(text("History is off")), h.P(
		text("To keep each job's wait, log and use of resources, remove "), code("history: off"),
		text(" from the config and restart the manager. If the config does not say so, the manager's log says why."),
	))
}
