package cli

import (
	"context"
	"iter"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const jobsPerPage = 1000

// A jobList reads the latest jobs that match a filter, up to its Limit. It holds one page at a time.
type jobList struct {
	reader *history.Reader
	filter history.Filter
	page   history.JobPage
	read   int
}

// openJobList reads the first page.
func openJobList(ctx context.Context, reader *history.Reader, filter history.Filter) (*jobList, error) {
	l := &jobList{reader: reader, filter: filter}
	return l, l.readPage(ctx)
}

func (l *jobList) readPage(ctx context.Context) (err error) {
	next := l.filter
	next.Page = l.page.Next
	next.Limit = min(jobsPerPage, l.filter.Limit-l.read)
	l.page, err = l.reader.Jobs(ctx, next)
	l.read += len(l.page.Jobs)
	return err
}

func (l *jobList) empty() bool { return l.read == 0 }

// hasMore reports whether jobs match that are earlier than those read.
func (l *jobList) hasMore() bool { return l.page.Next != "" }

// jobs yields the jobs, latest first. It can be used once.
func (l *jobList) jobs(ctx context.Context) iter.Seq2[history.Job, error] {
	return func(yield func(history.Job, error) bool) {
		for {
			for _, j := range l.page.Jobs {
				if !yield(j, nil) {
					return
				}
			}
			if !l.hasMore() || l.read >= l.filter.Limit {
				return
			}
			if err := l.readPage(ctx); err != nil {
				yield(history.Job{}, err)
				return
			}
		}
	}
}
