package console

import (
	"cmp"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func (k card) html() g.Node {
	return h.Article(h.Class("card"), key(k.Profile+" "+k.Scope),
		box("head", h.Div(h.H3(profileLink(k.Profile)), small(shortScope(k.Scope))), k.pill()),
		h.Dl(h.Class("counts"), g.Map(k.Counts, func(p part) g.Node {
			return h.Div(h.Dt(h.Class("key "+p.Class), text(p.Name)), h.Dd(text(p.Text)))
		})),
		box("stack",
			g.Iff(k.Slots != nil, func() g.Node { return k.Slots.html() }),
			h.Small(textf("Max %d · %d hot · %d stopped", k.Max, k.Hot, k.Stopped), g.If(k.Window != "", text(" · window "+k.Window))),
		),
		g.Iff(k.Detail != "" || k.Reason != "", k.reasonHTML),
		g.If(k.Queue != "", h.P(h.Class("notice warn"), key("queue"), text(sentence(k.Queue)+"."))),
		g.If(k.Warmth != "", h.P(h.Class("notice"), key("warmth"), textf("No warm worker can start: %s.", k.Warmth))),
		warnings(k.Warnings),
		h.Dl(key("guarantee"), h.Dt(text("Guarantee")), h.Dd(text(sentence(k.Promise)))),
		g.If(len(k.Listed) > 0, box("workers", key("workers"),
			h.Ul(g.Map(k.Listed, workerRow.html)),
			g.If(len(k.Folded) > 0, h.Details(h.Summary(text(plural.Of(len(k.Folded), "more worker"))), h.Ul(g.Map(k.Folded, workerRow.html)))),
		)),
	)
}

// look returns the word and the tone that a pool is shown with. One that is full is never green.
func (k card) look() (word, class string) {
	if k.Full() && k.Condition == lifecycle.Ready {
		return "full", "warn"
	}
	return words(k.Condition), tone(string(k.Condition))
}

func (k card) pill() g.Node {
	word, class := k.look()
	return h.Span(h.Class("pill "+class), text(word))
}

func (k card) reasonHTML() g.Node {
	_, class := k.look()
	return box("notice "+class, key("reason"),
		h.P(h.Strong(text(sentence(cmp.Or(k.Detail, words(k.Reason)))))),
		g.If(k.Until != "", h.P(textf("Until %s.", k.Until))),
		g.If(k.Retry != "", h.P(textf("Next try in %s.", k.Retry))),
		failureHTML(k.Failure),
	)
}

func failureHTML(f *lifecycle.Failure) g.Node {
	if f == nil {
		return nil
	}
	return h.Details(
		h.Summary(text("Last failure: "+words(f.Cause))),
		h.P(text(f.Worker), text(": "+f.Message)),
		h.Pre(g.Map(f.Output, func(line string) g.Node { return g.Group{text(line), g.Text("\n")} })),
	)
}

func (w workerRow) html() g.Node {
	label := text(w.Label)
	if w.Path != "" {
		label = link(w.Path, w.Label)
	}
	return h.Li(key(w.Name), h.Span(h.Class("key clip "+w.Class), label), small(words(w.State)+" "+duration(w.For)))
}
