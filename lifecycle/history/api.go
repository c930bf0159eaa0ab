package history

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Errors that callers tell apart.
var (
	// ErrNotFound means that no job has that id, and no worker that name.
	ErrNotFound = errors.New("no such job or worker in history")
	// ErrNoHistory means that no manager has written history in that directory.
	ErrNoHistory = errors.New("no history has been recorded")
	// ErrNewer means that a later version of PitCrew wrote the database.
	ErrNewer = errors.New("written by a newer PitCrew")
)

// Options limit what a Store keeps.
type Options struct {
	// MaxAge is how long a job or worker is kept after its end. Zero means 30 days.
	MaxAge time.Duration
	// MaxSize is the bytes above which the oldest are dropped. Zero means 10 GiB.
	MaxSize int64
	// MaxOutput is the bytes kept of one worker's output: its start and its end. Zero means 16 MiB.
	MaxOutput int64
	// Logger is told of faults and recoveries. Nil means silence.
	Logger *slog.Logger
}

// A Store writes history, and reads it too. It is safe for concurrent use.
type Store struct{ *Reader }

// Open opens the history in a directory, and makes both if need be. It fails for bad options and with
// ErrNewer. A full disk or a damaged database is no error here: see Fault.
func Open(dir string, opts Options) (*Store, error) { return nil, errors.ErrUnsupported }

// Observe implements [lifecycle.Observer].
func (s *Store) Observe(lifecycle.Event) {}

// Record implements [lifecycle.Recorder].
func (s *Store) Record(context.Context, lifecycle.Recording) error { return errors.ErrUnsupported }

// Fault returns why history cannot be written now, or nil if it can. It does no I/O.
func (s *Store) Fault() error { return nil }

// Changed returns a channel that is closed when more output has been stored. Take it before reading.
func (s *Store) Changed() <-chan struct{} { return nil }

// SaveBookmark durably notes how far the reader of that name has come in the feed.
func (s *Store) SaveBookmark(ctx context.Context, name string, at Position) error {
	return errors.ErrUnsupported
}

// Close writes what is pending. Call it once the manager's Run has returned.
func (s *Store) Close() error { return nil }

// A Reader reads history. It is safe for concurrent use.
type Reader struct{}

// OpenReader opens the history in a directory read-only. It fails with ErrNoHistory or ErrNewer.
func OpenReader(dir string) (*Reader, error) { return nil, errors.ErrUnsupported }

// Close releases the database.
func (r *Reader) Close() error { return nil }

// Size returns the bytes that history takes on disk.
func (r *Reader) Size() int64 { return 0 }

// A Filter selects jobs. Its zero value selects the 50 latest.
type Filter struct {
	// Profile, Repository (OWNER/NAME), Result and Tier must match whole, unless they are empty.
	// Repository and Result ignore case.
	Profile, Repository, Result string
	Tier                        lifecycle.Tier
	// Name is text that the job's name contains, in any case.
	Name string
	// Since and Until bound when the job was first seen. Until is left out.
	Since, Until time.Time
	// Page is the Next of the page before, or empty for the first.
	Page string
	// Limit is the most jobs on a page. Zero means 50.
	Limit int
}

// JobPage is some jobs, the latest first.
type JobPage struct {
	Jobs []Job
	// Next is the Filter.Page of the jobs before these, or empty if there are none. It is safe in a URL.
	Next string
}

// ErrBadPage means that a Filter's Page did not come from a JobPage.
var ErrBadPage = errors.New("not a page of history")

// Jobs returns a page of the jobs that match.
func (r *Reader) Jobs(ctx context.Context, f Filter) (JobPage, error) {
	return JobPage{}, errors.ErrUnsupported
}

// Find returns the entry of a job's id or a worker's name, or ErrNotFound.
func (r *Reader) Find(ctx context.Context, ref string) (Entry, error) {
	return Entry{}, errors.ErrUnsupported
}

// Entries yields every job and worker first seen since a time: the jobs, oldest first, then the workers that had none.
func (r *Reader) Entries(ctx context.Context, since time.Time) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) { yield(Entry{}, errors.ErrUnsupported) }
}

// Line is one line of a worker's output, or a gap in it.
type Line struct {
	// Number counts the worker's lines from 1. It jumps where the cap has dropped some.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	Text   string    `json:"text"`
	// Gap reports that lines are missing here for good. Text is then empty.
	Gap bool `json:"gap,omitempty"`
	// Missing is how many lines a gap stands for, or zero if that is unknown.
	Missing int64 `json:"missing,omitempty"`
}

// OutputQuery selects some of a worker's output.
type OutputQuery struct {
	Worker string
	// After is the Number of the last line that the caller has, or zero for the start.
	After int64
	// Tail selects the last Limit lines after After, in place of the first.
	Tail bool
	// Limit is the most lines to return. Zero means 1,000.
	Limit int
}

// OutputPage is some lines, in order.
type OutputPage struct {
	Lines []Line
	// Next is the After that continues from here.
	Next int64
	// More reports that further lines are stored already, and Done that none will ever follow.
	More, Done bool
}

// Output returns a page of a worker's output, or ErrNotFound.
func (r *Reader) Output(ctx context.Context, q OutputQuery) (OutputPage, error) {
	return OutputPage{}, errors.ErrUnsupported
}

// Follow yields a worker's lines after a Number as they are stored, until the worker or ctx has ended.
func (r *Reader) Follow(ctx context.Context, worker string, after int64) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) { yield(Line{}, errors.ErrUnsupported) }
}

// Sample is a worker's use of the host, over the few seconds before Time.
type Sample struct {
	Time time.Time `json:"time"`
	// Memory is in bytes.
	Memory int64 `json:"memory"`
	// CPUs is how many were busy, and Throttled the fraction of the time at the CPU limit. Nil means unknown.
	CPUs      *float64 `json:"cpus"`
	Throttled *float64 `json:"throttled"`
}

// Samples returns a worker's samples, oldest first.
func (r *Reader) Samples(ctx context.Context, worker string) ([]Sample, error) {
	return nil, errors.ErrUnsupported
}

// HostSample is the use of the machine that the manager runs on. There are none while no worker runs.
type HostSample struct {
	Time time.Time `json:"time"`
	// CPUs is how many of TotalCPUs were busy. Nil means unknown.
	CPUs      *float64 `json:"cpus"`
	TotalCPUs int      `json:"total_cpus"`
	// Memory is the bytes of TotalMemory in use, without caches that the system can drop.
	Memory      int64 `json:"memory"`
	TotalMemory int64 `json:"total_memory"`
}

// HostSamples returns the host's samples in a period, oldest first. A zero until means now.
// A long period is thinned to at most 1,000, evenly spaced.
func (r *Reader) HostSamples(ctx context.Context, since, until time.Time) ([]HostSample, error) {
	return nil, errors.ErrUnsupported
}

// Period selects a profile's history, widened to whole hours. A zero Until means now.
type Period struct {
	Profile      string
	Since, Until time.Time
}

// Summary is how a profile served over a period.
type Summary struct {
	// Jobs counts those first seen in the period, and Failed those of them whose result is "failed".
	Jobs, Failed int
	// Waits covers the jobs whose wait is known, and Tiers those of each tier that had any.
	Waits Percentiles
	Tiers map[lifecycle.Tier]Percentiles
	// Idle is the time that workers spent launched and without a job, and Busy the time with one.
	Idle, Busy time.Duration
	// Hours are those with any job or worker, oldest first.
	Hours []Hour
}

// Percentiles describe some waits, to within 2%. They mean nothing if Count is zero.
type Percentiles struct {
	Count         int
	P50, P95, Max time.Duration
}

// Hour is one hour of a Summary.
type Hour struct {
	Start        time.Time
	Jobs, Failed int
	Idle, Busy   time.Duration
}

// Summary sums up a profile's period.
func (r *Reader) Summary(ctx context.Context, p Period) (Summary, error) {
	return Summary{}, errors.ErrUnsupported
}

// Position is a place in the feed, which is all workers' output in the order that it was stored. Zero is the start.
type Position int64

// A Chunk is some lines of one worker that were stored together: 64 KiB at most, or one longer line.
type Chunk struct {
	// Position continues the feed after this chunk.
	Position Position
	// Profile, Scope and Worker are always set. Job is as it is known when read, and nil if there is none yet.
	Profile, Scope, Worker string
	Job                    *Job
	Lines                  []Line
}

// FeedPage is some of the feed.
type FeedPage struct {
	Chunks []Chunk
	// Next continues the feed after this page.
	Next Position
	// Lost counts the lines up to Next that retention or a worker's cap dropped before they were read.
	Lost int64
}

// Feed returns the output after a position: whole chunks, until they hold limit lines or 1 MiB. Zero means 1,000.
func (r *Reader) Feed(ctx context.Context, after Position, limit int) (FeedPage, error) {
	return FeedPage{}, errors.ErrUnsupported
}

// Backlog is the feed after some position.
type Backlog struct {
	// Lines counts them, with any that have been dropped.
	Lines int64
	// Oldest is when the first of them was stored. It is zero if none is left.
	Oldest time.Time
	// End is the position of the feed's end.
	End Position
}

// Backlog says how far behind a position is.
func (r *Reader) Backlog(ctx context.Context, after Position) (Backlog, error) {
	return Backlog{}, errors.ErrUnsupported
}

// Bookmark returns the position last saved under a name, or zero if there is none.
func (r *Reader) Bookmark(ctx context.Context, name string) (Position, error) {
	return 0, errors.ErrUnsupported
}
