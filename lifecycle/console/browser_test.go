package console_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/browsertest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

var shots = flag.String("shots", "", "save a screenshot of every page in this `directory`")

// A tab is headless Chromium, looking at a fleet's console.
type tab struct {
	t    *testing.T
	ctx  context.Context
	base string
	// root is the path of its session.
	root string
	// complaints returns what the browser has logged since it was last called.
	complaints func() []string
}

// browse returns a tab that is signed in.
func browse(t *testing.T, f *fleet) *tab {
	b := browseSignedOut(t, f)
	b.open(f.Link())
	b.root = eval[string](b, `document.body.dataset.root`)
	return b
}

func browseSignedOut(t *testing.T, f *fleet) *tab {
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	ctx := browsertest.Tab(t)

	b := &tab{t: t, ctx: ctx, base: server.URL}
	b.do(chromedp.EmulateViewport(1280, 800))
	messages := make(chan string, 1000)
	logged := chromedp.Console(ctx)
	go func() {
		defer close(messages)
		for m, err := range logged {
			if err != nil {
				return
			}
			messages <- m.Text
		}
	}()
	b.complaints = func() (all []string) {
		eval[bool](b, `console.log("no more"), true`)
		for text := range messages {
			if text == "no more" {
				break
			}
			all = append(all, text)
		}
		return all
	}
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) open(path string) { b.do(chromedp.Navigate(b.base + b.root + path)) }

func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, expression)
	return value
}

// await returns once an element's text contains some text.
func (b *tab) await(selector, text string) {
	b.t.Helper()
	eval[bool](b, fmt.Sprintf(`new Promise((resolve, reject) => {
		const shown = () => document.querySelector(%q)?.textContent;
		setInterval(() => shown()?.includes(%q) && resolve(true), 20);
		setTimeout(() => reject(new Error(shown())), 60000);
	})`, selector, text))
}

func (b *tab) focused() string {
	return eval[string](b, `(document.activeElement.labels?.[0]?.firstChild ?? document.activeElement).textContent`)
}

// inspect looks at a page in each of its guises.
func (b *tab) inspect(name, path string) {
	for _, guise := range []struct {
		name, scheme string
		width        int64
	}{{"light", "light", 1280}, {"dark", "dark", 1280}, {"phone", "light", 375}} {
		b.do(chromedp.EmulateViewport(guise.width, 800))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: guise.scheme}},
		})
		require.NoError(b.t, err)
		if guise.name == "light" {
			b.open(path)
		}
		assert.Equal(b.t, guise.width, eval[int64](b, `document.documentElement.scrollWidth`), "%s scrolls sideways (%s)", path, guise.name)
		assert.Empty(b.t, eval[[]string](b, `[...document.querySelectorAll(".sheet, .card, #log")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)`), "cut off in %s", path)
		assert.Equal(b.t, guise.scheme == "dark", eval[bool](b, `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`))
		if *shots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(*shots, name+"-"+guise.name+".png"), picture, 0o644))
		}
	}
	assert.Empty(b.t, b.complaints(), path)
}

func TestEveryPageFitsLightDarkAndOnAPhone(t *testing.T) {
	f := newFleet(t, recorded(t, func(t *testing.T, store *history.Store) {
		busyWeek(t, store)
		time.Sleep(9 * time.Minute)
		assign(store, "android", github.Job{ID: "waiting", Name: "instrumented tests", Repository: "acme/mobile"}, time.Now())
	}))
	assign(f.History, "android", github.Job{ID: "running", Name: "assemble", Repository: "acme/mobile"}, time.Now().Add(-time.Minute)).
		start(lifecycle.TierCold, time.Second, 4*time.Second, 9*time.Second)
	f.showHosts("build-01")
	b := browse(t, f)
	b.open("/jobs")
	b.await("main", "running")
	for name, path := range map[string]string{
		"overview": "/", "jobs": "/jobs", "running-job": "/jobs/running", "no-jobs": "/jobs?name=nothing", "job": "/jobs/oom", "waiting-job": "/jobs/waiting",
		"profile": "/profiles/linux-small", "config": "/config",
		"usage": "/usage", "usage-by-workflow": "/usage?by=workflow&period=7d",
	} {
		b.inspect(name, path)
	}
	f.change(func(s *lifecycle.Status) error {
		s.Budget, s.Warnings = []admission.Usage{}, []string{"the token expires in 9 days"}
		s.Pools[1].Health, s.Pools[1].Workers, s.Pools[1].Waiting = lifecycle.Health{Condition: lifecycle.Connecting}, nil, nil
		s.Pools[2].Health = lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonWorker, Detail: "workers fail to start", RetryAt: s.Time.Add(40 * time.Second)}
		s.Pools[2].LastFailure = &lifecycle.Failure{Worker: "release-1", Cause: lifecycle.CauseStartFailed, Message: "preinstall exited 127", Output: []string{"sh: cosign: not found"}}
		return nil
	})
	b.inspect("trouble", "/")
}

func TestStrangersTextStaysText(t *testing.T) {
	text := hostile + strings.Repeat("W", 150)
	f := newFleet(t, recorded(t, func(t *testing.T, store *history.Store) {
		job := github.Job{ID: hostile, Name: text, Repository: text, Workflow: text, Trigger: text, Labels: []string{text}, RunID: 1}
		r := assign(store, "linux-small", job, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
		require.NoError(t, r.record(t.Context(), slices.Values([]string{text, "https://other.example/"}), nil))
		r.worker.Problem = text
		r.end(time.Second, "failed", lifecycle.CauseCrashed, 1)
	}))
	f.Config = func() string { return text }
	f.change(func(s *lifecycle.Status) error {
		p := &s.Pools[0]
		p.Condition, p.Detail, p.Warnings, p.Workers[0].Job.Name = lifecycle.Failing, text, []string{text}, text
		p.LastFailure = &lifecycle.Failure{Message: text, Output: []string{text}}
		return nil
	})
	b := browse(t, f)
	for name, path := range map[string]string{
		"overview": "/", "jobs": "/jobs", "filter": "/jobs?profile=" + url.QueryEscape(hostile), "job": "/jobs/" + url.PathEscape(hostile), "config": "/config",
		"usage": "/usage", "usage-by-workflow": "/usage?by=workflow",
	} {
		b.inspect("hostile-"+name, path)
		shown := eval[string](b, `document.querySelector("main").textContent`)
		assert.Contains(t, shown, strings.TrimSuffix(hostile, "\x1b[31m\u202e"), path)
		assert.NotRegexp(t, "\x1b|\\[31m|\u202e", shown, path)
		assert.Zero(t, eval[int](b, `document.querySelectorAll("main img, main script, samp a").length`), path)
		assert.Subset(t, []string{b.base, "https://github.example"}, eval[[]string](b, `[...document.links].map(a => a.origin)`), path)
		for _, address := range eval[[]string](b, `[...document.links].filter(a => a.origin === location.origin).map(a => a.pathname)`) {
			assert.True(t, strings.HasPrefix(address, b.root+"/"), "%s leaves the session", address)
		}
	}
}

func TestOverviewUpdatesUnderTheReadersHands(t *testing.T) {
	f := newFleet(t, "")
	b := browse(t, f)
	b.open("/")
	b.do(chromedp.Focus(chromedp.CSS("summary")), chromedp.KeyEvent(kb.Enter))

	f.change(func(s *lifecycle.Status) error {
		s.Warnings = []string{"something new"}
		slices.Reverse(s.Pools)
		return nil
	})
	b.await("main", "something new")
	assert.Equal(t, []string{"release", "android", "linux-small"}, eval[[]string](b, `[...document.querySelectorAll("article h3")].map(h => h.textContent)`))
	assert.Equal(t, "6 more workers", b.focused())
	assert.True(t, eval[bool](b, `document.activeElement.parentNode.open`))
	assert.Empty(t, b.complaints())

	f.change(func(*lifecycle.Status) error { return errors.New("not running") })
	b.await("#live", "Offline")
	b.await("main", "something new")
	f.change(func(*lifecycle.Status) error { return nil })
	b.await("#live", "Live")
	assert.NotContains(t, eval[string](b, `document.body.textContent`), "something new")

	b.do(chromedp.Click(chromedp.CSS("#live")))
	b.await("#live", "Paused")
}

func TestLogGrowsLiveUntilTheJobEnds(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		assign(store, "linux-small", github.Job{ID: "1"}, time.Now())
	}))
	b := browse(t, f)
	b.open("/jobs/1")

	r := &run{store: f.History, profile: "linux-small", job: github.Job{ID: "1", AssignedAt: time.Now()}}
	r.start(lifecycle.TierHot, 0, 0, 0)
	var want []string
	require.NoError(t, r.record(t.Context(), func(yield func(string) bool) {
		for n := range 100 {
			want = append(want, fmt.Sprint("line ", n))
			yield(want[n])
		}
		b.await("#log", "line 99")
		yield("")
		yield("\x1b[32m<b>done</b>\x1b[0m")
	}, nil))
	r.end(0, "succeeded", lifecycle.CauseFinished, 0)

	b.await("#log", "done")
	b.await("main:not([data-live]) .pill", "succeeded")
	assert.Equal(t, append(want, "Gap: some lines missing", "<b>done</b>"), eval[[]string](b, `[...document.querySelectorAll("#log li")].map(li => li.lastChild.textContent)`))
	assert.True(t, eval[bool](b, `log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 2`), "it stays at the end")
	assert.Empty(t, b.complaints())
}

func TestJobsCanBeFilteredByKeyboardAndWithoutScripts(t *testing.T) {
	b := browse(t, newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		assign(store, "linux-small", github.Job{ID: "1", Name: "lint"}, time.Now())
		assign(store, "linux-small", github.Job{ID: "2", Name: "build"}, time.Now().Add(time.Second))
	})))
	b.open("/jobs")
	for _, want := range []string{
		"Skip to content", "Overview", "Jobs", "Usage", "Config", "Live", "Job name", "Repository", "Workflow", "Branch", "Profile", "Result", "Cause", "Tier", "In the last", "Filter", "build", "linux-small", "lint",
	} {
		b.do(chromedp.KeyEvent(kb.Tab))
		assert.Equal(t, want, b.focused())
		assert.Equal(t, "solid", eval[string](b, `getComputedStyle(document.activeElement).outlineStyle`), want)
	}

	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	b.open("/jobs")
	_, err = chromedp.RunResponse(b.ctx, chromedp.SendKeys(chromedp.CSS("[name=name]"), "lin"+kb.Enter))
	require.NoError(t, err)
	assert.Equal(t, []string{"lint"}, eval[[]string](b, `[...document.querySelectorAll("a.name")].map(a => a.textContent)`))
	assert.True(t, eval[bool](b, `document.getElementById("live").hidden`))
}
