package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quietInterval is the time between progress lines while one step runs, or another caller's pull.
	quietInterval = time.Minute
	buildLineSize = 400
	buildTailRows = 10
	// maxUnendedLine bounds the output that is held while its line has no end.
	maxUnendedLine = 64 << 10
)

var (
	stepLine    = regexp.MustCompile(`^Step \d+/\d+ : (\S+)`)
	imageLine   = regexp.MustCompile(`^ ---> ([0-9a-f]{12})\n$`)
	builderLine = regexp.MustCompile(`^( ---> )?(Running in|Remov(ing|ed) intermediate container) [0-9a-f]{12}\n$`)
	colorCode   = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	unprintable = regexp.MustCompile(`[^\n\t\PC]`)
)

// A buildLog follows the classic builder's output.
type buildLog struct {
	// progressOf returns the progress that a line of output reports, if any. Nil means that the steps are the progress.
	progressOf func(line string) string
	// secrets are masked in all that the log keeps.
	secrets []string

	progress atomic.Value // a string
	step     string       // the line that announced it
	tail     []string     // the step's last lines of output
	unended  string       // output whose line has not ended yet
	images   []string     // the short ids of the images that the steps made
}

// A stepError is the failure of a build.
type stepError struct {
	cause      error
	exitStatus int // of the step's command. Zero means that no command failed
	output     string
}

func (e *stepError) Unwrap() error { return e.cause }

func (e *stepError) Error() string {
	if e.output == "" {
		return e.cause.Error()
	}
	return e.cause.Error() + ". Last lines of output:\n" + e.output
}

// follow reads a build's events to their end. Its error is a *stepError.
func (l *buildLog) follow(events io.Reader) error {
	var makesImage bool
	for decoder := json.NewDecoder(events); ; {
		var event struct {
			Stream      string
			ErrorDetail *struct {
				Code    int
				Message string
			}
		}
		err := decoder.Decode(&event)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return l.failure(err, 0)
		case event.ErrorDetail != nil:
			return l.failure(errors.New(l.clean(event.ErrorDetail.Message)), event.ErrorDetail.Code)
		}
		if step := stepLine.FindStringSubmatch(event.Stream); step != nil {
			l.beginStep(event.Stream)
			makesImage = !strings.EqualFold(step[1], "FROM")
		} else if made := imageLine.FindStringSubmatch(event.Stream); made != nil && makesImage {
			l.images = append(l.images, made[1])
		} else if !builderLine.MatchString(event.Stream) {
			l.addOutput(event.Stream)
		}
	}
}

func (l *buildLog) beginStep(line string) {
	l.step = fmt.Sprintf("%.120s", l.clean(line))
	l.tail = nil
	l.unended = ""
	if l.progressOf == nil {
		l.progress.Store(l.step)
	}
}

// addOutput waits for the end of each line, as a secret may arrive in two pieces.
func (l *buildLog) addOutput(text string) {
	lines := strings.Split(l.unended+strings.ReplaceAll(text, "\r", "\n"), "\n")
	last := len(lines) - 1
	l.unended = lines[last][:min(len(lines[last]), maxUnendedLine)]
	for _, line := range lines[:last] {
		l.addLine(fmt.Sprintf("%.*s", buildLineSize, l.clean(line)))
	}
}

func (l *buildLog) addLine(line string) {
	var progress string
	if l.progressOf != nil {
		progress = l.progressOf(line)
	}
	if progress != "" {
		l.progress.Store(progress)
	} else if line != "" {
		l.tail = append(l.tail, line)
		l.tail = l.tail[max(0, len(l.tail)-buildTailRows):]
	}
}

func (l *buildLog) failure(cause error, exitStatus int) error {
	l.addOutput("\n")
	if l.step != "" {
		cause = fmt.Errorf("%s: %w", l.step, cause)
	}
	return &stepError{cause: cause, exitStatus: exitStatus, output: strings.Join(l.tail, "\n")}
}

// clean returns text that is safe to show.
func (l *buildLog) clean(text string) string {
	text = printable(text)
	for _, secret := range l.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

func printable(text string) string {
	text = colorCode.ReplaceAllString(strings.ToValidUTF8(text, ""), "")
	return strings.TrimSpace(unprintable.ReplaceAllString(text, ""))
}

// reportProgress reports the progress when it has changed, and now and then when it has not, until stop returns.
func (l *buildLog) reportProgress(ctx context.Context, subject string, report func(string)) (stop func()) {
	if report == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		began := time.Now()
		ticks := time.Tick(progressInterval)
		last, lastAt := subject, began
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				line := subject
				if progress, ok := l.progress.Load().(string); ok {
					line += ": " + progress
				}
				if line != last || now.Sub(lastAt) >= quietInterval {
					report(fmt.Sprintf("%s (%v so far)", line, now.Sub(began).Round(time.Second)))
					last = line
					lastAt = now
				}
			}
		}
	})
	return func() { cancel(); reporter.Wait() }
}
