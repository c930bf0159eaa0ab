package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/internal/lazy"
)

const (
	// quietInterval is the time between progress lines while one step runs, or another caller's pull.
	quietInterval = time.Minute
	buildTailSize = 2048
	buildTailRows = 10
)

var (
	stepLine    = lazy.Regexp(`^Step \d+/\d+ : (\S+)`)
	imageLine   = lazy.Regexp(`^ ---> ([0-9a-f]{12})\n$`)
	builderLine = lazy.Regexp(`^( ---> )?(Running in|Remov(ing|ed) intermediate container) [0-9a-f]{12}\n$`)
	unprintable = lazy.Regexp(`\x1b\[[0-9;?]*[A-Za-z]|[^\n\t\PC]`)
)

// A buildLog follows the classic builder's output.
type buildLog struct {
	step   atomic.Value // the string that announced it
	tail   string       // of the step's output
	images []string     // the short ids of those that the steps made
}

// follow reads a build's events to their end.
func (l *buildLog) follow(events io.Reader) error {
	var makesImage bool
	for decoder := json.NewDecoder(events); ; {
		var event struct {
			Stream      string
			ErrorDetail *struct{ Message string }
		}
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return l.failure(err)
		case event.ErrorDetail != nil:
			return l.failure(errors.New(printable(event.ErrorDetail.Message)))
		}
		if step := stepLine().FindStringSubmatch(event.Stream); step != nil {
			l.step.Store(fmt.Sprintf("%.120s", printable(event.Stream)))
			l.tail, makesImage = "", !strings.EqualFold(step[1], "FROM")
		} else if made := imageLine().FindStringSubmatch(event.Stream); made != nil && makesImage {
			l.images = append(l.images, made[1])
		} else if !builderLine().MatchString(event.Stream) {
			l.tail += event.Stream
			l.tail = l.tail[max(0, len(l.tail)-buildTailSize):]
		}
	}
}

func (l *buildLog) failure(err error) error {
	if step, ok := l.step.Load().(string); ok {
		err = fmt.Errorf("%s: %w", step, err)
	}
	if tail := printable(l.tail); tail != "" {
		rows := strings.Split(tail, "\n")
		err = fmt.Errorf("%w; its last output:\n%s", err, strings.Join(rows[max(0, len(rows)-buildTailRows):], "\n"))
	}
	return err
}

func printable(text string) string {
	return strings.TrimSpace(unprintable().ReplaceAllString(strings.ToValidUTF8(text, ""), ""))
}

// narrate reports the step when it has changed, and now and then when it has not, until stop returns.
func (l *buildLog) narrate(ctx context.Context, subject string, report func(string)) (stop func()) {
	if report == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var narrator sync.WaitGroup
	narrator.Go(func() {
		began, ticks := time.Now(), time.Tick(progressInterval)
		last, lastAt := subject, began
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				line := subject
				if step, ok := l.step.Load().(string); ok {
					line += ": " + step
				}
				if line != last || now.Sub(lastAt) >= quietInterval {
					report(fmt.Sprintf("%s (%v so far)", line, now.Sub(began).Round(time.Second)))
					last, lastAt = line, now
				}
			}
		}
	})
	return func() { cancel(); narrator.Wait() }
}
