package console

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// logPage and logPageBytes bound the lines on a page, and so the memory that a stalled reader holds.
const (
	logPage      = 500
	logPageBytes = 128 << 10
)

// A logView is some of a worker's output.
type logView struct {
	Lines []history.Line
	// Next and Done are those of [history.OutputPage].
	Next int64
	Done bool
	// Tail reports that these are the last lines.
	Tail bool
	// Skipped counts the lines before these that the reader lacks, and Earlier is the address of the last of them.
	Skipped int64
	Earlier string
	// Later is the address of the lines after these, if there are any yet.
	Later string
}

// log returns the lines that follow the number in the parameter from, or else
// the last ones. The parameter after leaves out those that the reader has.
func (c *Handler) log(r *http.Request, worker string) (logView, error) {
	q := history.OutputQuery{Worker: worker, Limit: logPage, MaxBytes: logPageBytes}
	name := "from"
	if r.FormValue(name) == "" {
		q.Tail = true
		name = "after"
	}
	if text := r.FormValue(name); text != "" {
		n, err := strconv.ParseUint(text, 10, 62)
		if err != nil {
			return logView{}, badAddress("The parameter " + name + " must be the number of a line.")
		}
		q.After = int64(n)
	}
	out, err := c.History.Output(r.Context(), q)
	if err != nil {
		return logView{}, err
	}
	v := logView{Next: out.Next, Done: out.Done, Tail: q.Tail}
	for _, line := range out.Lines {
		if line.Gap {
			line.Text = gapText(line)
		}
		v.Lines = append(v.Lines, line)
	}
	if len(out.Lines) > 0 {
		before := out.Lines[0].Number - max(out.Lines[0].Missing, 1)
		v.Skipped = before
		v.Earlier = fmt.Sprintf("?from=%d#output", max(before-pageLength(out.Lines), 0))
		if q.Tail {
			v.Skipped = max(before-q.After, 0)
		}
	}
	if out.More && !q.Tail {
		v.Later = fmt.Sprintf("?from=%d#output", out.Next)
	}
	return v, nil
}

// pageLength estimates how many lines like these fit on a page.
func pageLength(lines []history.Line) int64 {
	bytes := 1
	for _, line := range lines {
		bytes += len(line.Text)
	}
	return int64(max(min(len(lines)*logPageBytes/bytes, logPage), 1))
}

func gapText(gap history.Line) string {
	if gap.Missing > 0 {
		return "Gap: " + plural.Of(gap.Missing, "line") + " missing"
	}
	return "Gap: some lines missing"
}

// download answers with all of a worker's output as plain text, a page at a time.
func (c *Handler) download(w http.ResponseWriter, r *http.Request) {
	entry, err := c.find(r)
	if err == nil && entry.Worker == nil {
		err = &problemError{http.StatusNotFound, "There is no log", "This job has had no worker."}
	}
	var out history.OutputPage
	if err == nil {
		out, err = c.History.Output(r.Context(), history.OutputQuery{Worker: entry.Worker.Name, MaxBytes: logPageBytes})
	}
	if err != nil {
		fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	text := bufio.NewWriter(w)
	for {
		for _, line := range out.Lines {
			if line.Gap {
				line.Text = "[" + gapText(line) + "]"
			}
			fmt.Fprintln(text, inert.Line(line.Text))
		}
		if text.Flush() != nil || !out.More {
			return
		}
		out, err = c.History.Output(r.Context(), history.OutputQuery{Worker: entry.Worker.Name, After: out.Next, MaxBytes: logPageBytes})
		if err != nil {
			panic(http.ErrAbortHandler) // breaks the connection, so that part of a log cannot pass for all of it
		}
	}
}
