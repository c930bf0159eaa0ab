package newapp

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

//go:embed page.css
var style string

func layout(title string, content ...g.Node) g.Node {
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(g.Text(title+" · PitCrew")),
			h.StyleEl(g.Raw(style)),
		),
		h.Body(h.Main(h.H1(g.Text(title)), g.Group(content))),
	))
}

func (f *Flow) startPage() g.Node {
	target := f.options.Target
	return layout("Create a GitHub App",
		h.P(h.Class("soft"), g.Text("Step 1 of 2")),
		h.P(g.Text("PitCrew will use it to manage the runners of "), h.Code(g.Text(target.String())),
			g.Text(". The App is private, has no webhook, and asks only for:")),
		h.Ul(g.Map(target.permissions(), func(p permission) g.Node { return h.Li(g.Text(p.label)) })),
		h.P(g.Textf("You can change its name on the next page. Sign in to GitHub first, with an account that may create Apps for %s.", target.owner())),
		f.form(),
	)
}

// form returns the form that posts the manifest to GitHub. It has a button for each type that the owner may be.
func (f *Flow) form() g.Node {
	target := f.options.Target
	text, _ := json.Marshal(target.manifest(f.name, f.origin+returnPath)) // it is plain data
	button := func(kind accountType) g.Node {
		label := "Continue on GitHub"
		switch {
		case len(f.ownerTypes) == 1:
		case kind == organization:
			label = "Continue: " + target.owner() + " is an organization"
		default:
			label = "Continue: " + target.owner() + " is my own account"
		}
		return h.Button(h.FormAction(target.appSettings(kind, target.owner())+"/new?state="+f.state), g.Text(label))
	}
	return h.Form(h.Method("post"), h.Input(h.Type("hidden"), h.Name("manifest"), h.Value(string(text))), g.Map(f.ownerTypes, button))
}

// PortableLink returns a link that holds the first page's form, so that it works in a browser on any machine.
// GitHub takes a manifest only in a POST, which a plain link cannot make.
func (f *Flow) PortableLink() string {
	var page strings.Builder
	// The user copies it from a terminal, so it is kept short.
	content := g.Group{h.P(g.Textf("Create a GitHub App for %s. Then copy the browser's final address, and paste it into the terminal.", f.options.Target)), f.form()}
	_ = content.Render(&page) // a Builder returns no error
	return "data:text/html;base64," + base64.StdEncoding.EncodeToString([]byte(page.String()))
}

func installPage(target Target, app App) g.Node {
	return layout("Install the App",
		h.P(h.Class("soft"), g.Text("Step 2 of 2")),
		h.P(h.Strong(g.Text(app.Name)), g.Text(" was created, and its key is saved in "), h.Code(g.Text(app.KeyFile)), g.Text(".")),
		h.P(g.Textf("Now install it on %s. %s The terminal shows when that has worked.", target.owner(), target.InstallChoice())),
		h.A(h.Class("button"), h.Href(app.InstallURL), g.Text("Install on GitHub")),
	)
}

func problemPage(title, detail string) g.Node { return layout(title, h.P(g.Text(detail))) }
