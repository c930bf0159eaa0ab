package newapp

import (
	"context"
	"flag"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/browsertest"
)

var shots = flag.String("shots", "", "a folder for screenshots of the pages")

// inspect checks that the open page fits a desktop and a phone.
func inspect(tab context.Context, t *testing.T, name string) {
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"light", "light", 1000}, {"dark", "dark", 1000}, {"phone", "light", 375}} {
		require.NoError(t, chromedp.Do(tab, chromedp.EmulateViewport(look.width, 600)))
		_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		})
		require.NoError(t, err)
		width, err := chromedp.Run(tab, chromedp.Evaluate[int64](`document.documentElement.scrollWidth`))
		require.NoError(t, err)
		assert.LessOrEqual(t, width, look.width, name)
		if *shots != "" {
			picture, err := chromedp.Run(tab, chromedp.FullScreenshot(100))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(*shots, "app-"+name+"-"+look.name+".png"), picture, 0o644))
		}
	}
}

func TestABrowserGetsFromEitherLinkToTheInstallPage(t *testing.T) {
	tab := browsertest.Tab(t)
	for name, link := range map[string]func(*Flow) string{"local": (*Flow).Link, "portable": (*Flow).PortableLink} {
		github := githubtest.New(githubtest.Options{})
		server := httptest.NewServer(github)
		t.Cleanup(server.Close)
		flow := start(t, server.URL+"/acme/app", nil)
		created := make(chan error, 1)
		go func() {
			_, err := flow.Create(t.Context(), nil)
			created <- err
		}()

		require.NoError(t, chromedp.Do(tab, chromedp.Navigate(link(flow))))
		inspect(tab, t, name)
		require.NoError(t, chromedp.Do(tab, chromedp.Click(chromedp.CSS("button")), chromedp.WaitVisible(chromedp.CSS("a.button"))))
		require.NoError(t, <-created)
		inspect(tab, t, "install")
		href, err := chromedp.Run(tab, chromedp.Evaluate[string](`document.querySelector("a").href`))
		require.NoError(t, err)
		assert.Equal(t, server.URL+"/github-apps/"+github.Apps()[0].Slug+"/installations/new", href)
	}
}
