package console

import (
	"cmp"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func (v jobView) html() g.Node {
	return g.Group{
		v.titleHTML(),
		g.If(v.Why != "", notice("warn", "why", "Why it is waiting:", v.Why)),
		g.Iff(v.Killed, v.killedHTML),
		g.Iff(v.Steps != nil && v.Steps.Failed != nil, func() g.Node { return v.Steps.failedHTML() }),
		g.Iff(v.Job != nil, v.timelineHTML),
		g.Iff(v.Worker != nil, v.workHTML),
		g.Iff(v.Mirror != lifecycle.MirrorUse{}, v.mirrorHTML),
		v.outputHTML(),
		h.Section(h.Class("card"), key("details"), h.H2(text("Details")), h.Dl(h.Class("facts"),
			fact("Profile", profileLink(v.Profile)), fact("Scope", text(shortScope(v.Scope))), jobFacts(v.Job), workerFacts(v.Worker),
		)),
	}
}

func (v jobView) titleHTML() g.Node {
	var state, about g.Node
	if j := v.Job; j != nil {
		state = pill(j.Outcome)
		about = g.Group{g.If(j.Repository != "", g.Group{text(j.Repository), text(" · ")}), text("assigned " + moment(j.Seen))}
	} else {
		state = pill(cmp.Or(string(v.Worker.State), "ended"))
		about = text("A worker that has had no job")
	}
	return box("head", key("title"),
		h.Div(box("inline", h.H1(text(v.Title)), state), h.P(h.Class("soft"), about)),
		g.If(v.Run != "", button(v.Run, "Open the run on GitHub ↗", h.Rel("noreferrer"))),
	)
}

func (v jobView) killedHTML() g.Node {
	lead := "Its worker has a problem"
	if v.Worker.Cause != "" {
		lead = "Its worker ended: " + words(v.Worker.Cause)
	}
	return h.P(h.Class("notice bad"), key("killed"), h.Strong(text(lead)), text(v.Worker.Problem))
}

func (v jobView) timelineHTML() g.Node {
	return h.Section(h.Class("card timeline"), key("timeline"),
		head("Timeline", h.Small(text("Waited "+v.Job.Waited), g.If(v.Job.Tier != "", textf(" for a %s worker", words(v.Job.Tier))))),
		v.Timeline.html(),
		h.Ol(h.Class("steps"), g.Map(v.Timeline.Parts, func(p part) g.Node {
			return h.Li(h.Small(h.Class("key "+p.Class), text(p.Name)), h.B(text(p.Text)))
		})),
		g.Map(waitNotes(v.Job.Job), small),
	)
}

// workHTML shows the steps beside what the worker used.
func (v jobView) workHTML() g.Node {
	charts := g.Group{g.Map(v.Charts, chart.html), g.If(len(v.Charts) == 0, box("card empty",
		h.H2(text("No CPU or memory samples")),
		h.P(text("They are taken every 5 seconds while a worker runs, if its backend can measure it.")),
	))}
	if v.Steps == nil {
		return box("columns", key("charts"), charts)
	}
	return box("columns work", key("work"), v.Steps.html(v.Output), box("columns stacked", key("charts"), charts))
}

func (v jobView) mirrorHTML() g.Node {
	figure := func(name, value string) g.Node { return h.Li(small(name), h.B(text(value))) }
	m := v.Mirror
	return h.Section(h.Class("card timeline"), key("mirror"),
		head("Mirror", small("This host's copy of caches and actions")),
		h.Ol(h.Class("steps"),
			figure("Cache hits", hitsOfAll(m.Hits, m.Misses)),
			figure("Action hits", hitsOfAll(m.ActionHits, m.ActionMisses)),
			figure("From the mirror", byteSize(m.HitBytes)),
			figure("Caches from GitHub", byteSize(m.MissBytes)),
			figure("Uploaded", byteSize(m.UploadBytes)),
		),
	)
}

func (v jobView) outputHTML() g.Node {
	return h.Section(h.Class("sheet"), h.ID("output"),
		head("Log", g.Iff(v.Worker != nil, func() g.Node {
			return box("inline", link("?from=0#output", "Start"), link("?#output", "End"), link(jobPath(v.Worker.Name)+"/log", "Plain text"))
		})),
		h.P(h.Class("notice"), h.ID("trimmed"), keep(), g.Attr("hidden"), text("Earlier lines are no longer shown. Open the plain text to see them all.")),
		v.Log.html(),
		g.If(v.Log.Next == 0, box("empty", key("silent"), h.P(text(v.silence())))),
	)
}

// silence says why a log has no line.
func (v jobView) silence() string {
	switch {
	case v.Log.Done:
		return "The worker printed nothing."
	case v.Worker != nil:
		return "The worker has printed nothing yet."
	case v.Job.State == history.JobEnded:
		return "History has no worker on this host for this job, so there is no log."
	}
	return "The log begins once a worker takes the job."
}

func (l logView) html() g.Node {
	return h.Ol(h.Class("lines"), h.ID("log"), h.TabIndex("0"), h.Aria("label", "Log"), g.If(l.Tail, g.Attr("data-tail")),
		g.If(l.Skipped != 0, h.Li(h.A(h.Href(l.Earlier), textf("↑ Earlier lines (%d)", l.Skipped)))),
		g.Map(l.Lines, func(line history.Line) g.Node {
			if line.Gap {
				return h.Li(h.Class("gap"), h.Span(text(line.Text)))
			}
			return h.Li(h.Time(text(line.Time.Local().Format(time.TimeOnly))), h.Samp(text(line.Text)))
		}),
		g.If(l.Later != "", h.Li(h.A(h.Href(l.Later), h.Rel("next"), text("↓ Later lines")))),
	)
}

func jobFacts(j *jobRow) g.Node {
	if j == nil {
		return nil
	}
	return g.Group{
		g.If(j.ID != "", fact("Job id", text(j.ID))),
		g.If(j.Workflow != "", box("wide", h.Dt(text("Workflow")), h.Dd(text(j.Workflow)))),
		g.If(j.Branch != "", fact("Branch", text(j.Branch))),
		g.If(j.Attempt > 1, fact("Attempt", textf("%d", j.Attempt))),
		g.If(j.Trigger != "", fact("Trigger", text(j.Trigger))),
		g.If(len(j.Labels) > 0, fact("Labels", h.Class("inline"), tags(j.Labels))),
	}
}

func workerFacts(w *history.Worker) g.Node {
	if w == nil {
		return nil
	}
	return g.Group{
		fact("Worker", text(w.Name)),
		g.If(len(w.Cost) > 0, fact("Cost", text(w.Cost.String()))),
		g.If(!w.Created.IsZero(), fact("Worker created", text(moment(w.Created)))),
		g.If(!w.Ended.IsZero(), fact("Worker ended", text(moment(w.Ended)))),
		g.If(!w.Ended.IsZero() && !jobreport.EndedNormally(*w),
			fact("Cause", text(words(cmp.Or(w.Cause, "unknown"))), g.Iff(w.ExitCode != nil, func() g.Node { return textf(", exit code %d", *w.ExitCode) })),
		),
	}
}
