package cli

import (
	"log/slog"
	"time"

	"github.com/lmittmann/tint"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// logFlags are taken by every command.
type logFlags struct {
	LogFormat string     `enum:"text,json" default:"text" placeholder:"FORMAT" help:"The log's format: 'text' (the default) or 'json'."`
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"How much to log: 'debug', 'info' (the default), 'warn' or 'error'."`
}

func (f logFlags) logger(p Process) *slog.Logger {
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(p.Stderr, &slog.HandlerOptions{Level: f.LogLevel, ReplaceAttr: plainAttr}))
	}
	return slog.New(tint.NewTextHandler(p.Stderr, &tint.Options{
		Level: f.LogLevel, ReplaceAttr: plainAttr, TimeFormat: time.DateTime, NoColor: !p.useColour(p.Stderr),
	}))
}

// plainAttr keeps a job's escape sequences out of the log. In colour, tint would pass them on.
func plainAttr(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() == slog.KindString {
		a.Value = slog.StringValue(inert.Flat(a.Value.String()))
	}
	return a
}
