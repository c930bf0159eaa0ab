package history

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Grouping says what [Usage] tells apart.
type Grouping string

// The groupings. A workflow is OWNER/NAME/PATH, on any branch.
const (
	ByRepository Grouping = "repository"
	ByWorkflow   Grouping = "workflow"
	ByProfile    Grouping = "profile"
)

// A UsageQuery selects the jobs that were first seen in a period. Its zero value selects all, by repository.
type UsageQuery struct {
	By Grouping
	// Until is left out. A zero time is no bound.
	Since, Until time.Time
}

// Usage says who used the workers. Each job counts wholly at the time when it was first seen.
type Usage struct {
	By Grouping
	// Since and Until are the period that the sums really cover. It starts no earlier than FirstJob, and ends no later than now.
	Since, Until time.Time
	// FirstJob is when the first job that history ever counted was seen. It is zero if there was none.
	FirstJob time.Time
	// Rounded reports that an end of the query's period was moved to the edge of
	// a day or month in UTC, because jobs of that time are kept only as sums.
	Rounded bool
	Total   UsageSum
	// Groups has the most worker-hours first.
	Groups []UsageGroup
	// Intervals are the days with any job, oldest first. If Monthly is set they are months.
	Intervals []UsageInterval
	Monthly   bool
}

// UsageGroup is the usage of one repository, workflow or profile.
type UsageGroup struct {
	// Name is empty for the jobs of which it is unknown.
	Name string
	UsageSum
}

// UsageSum sums up some jobs.
type UsageSum struct {
	// NoResult counts the jobs that ended with no known result. If there is any, Failed is a lower bound.
	Jobs, Failed, NoResult int
	// Worker is the time from the jobs' starts to their ends. CPU is the CPU time that they used, estimated from their samples.
	Worker, CPU Hours
	// Waits covers the jobs whose wait is known.
	Waits Percentiles
}

// FailedUnknown reports that there are jobs, and that no result of one is known.
func (s UsageSum) FailedUnknown() bool { return s.NoResult > 0 && s.NoResult == s.Jobs }

// Hours is a sum of jobs' times.
type Hours struct {
	// AtLeast is the sum of what is known, which is all of it unless Missing is above zero.
	AtLeast float64
	// Missing counts the jobs that have not ended, or whose time was not measured in full.
	Missing int
}

// Unknown reports that nothing is known of the sum.
func (h Hours) Unknown() bool { return h.Missing > 0 && h.AtLeast == 0 }

// UsageInterval is the part of a day or month, in UTC, that lies in the period of a [Usage].
type UsageInterval struct {
	// Start is that of the whole day or month.
	Start time.Time
	// Worker has the worker-hours of each group with any job, by its name.
	Worker map[string]Hours
}

// Usage sums up the jobs of a period. The sums outlive the jobs, whatever the store's limits.
func (r *Reader) Usage(ctx context.Context, query UsageQuery) (Usage, error) {
	query.By = cmp.Or(query.By, ByRepository)
	if !slices.Contains([]Grouping{ByRepository, ByWorkflow, ByProfile}, query.By) {
		return Usage{}, fmt.Errorf("history cannot group usage by %.60q: use repository, workflow or profile", query.By)
	}
	return read(ctx, r, func(q querier) (Usage, error) {
		v, err := version(q)
		if err != nil {
			return Usage{}, err
		}
		detail, err := q.usageDetail(v)
		if err != nil {
			return Usage{}, err
		}
		u, ranges := detail.plan(query, time.Now())
		sums := usageSums{usage: u, groups: map[string]*groupSum{}}
		for _, rows := range ranges {
			if err := q.eachUsageRow(v, rows, sums.add); err != nil {
				return Usage{}, err
			}
		}
		return sums.result()
	})
}

func (q querier) usageDetail(version int) (d usageDetail, err error) {
	if version >= usageVersion {
		err := q.row(`SELECT first_dropped, last_dropped, days_from FROM usage_detail`).
			Scan((*stamp)(&d.firstJob), (*stamp)(&d.lastDropped), (*stamp)(&d.daysFrom))
		if err != nil {
			return d, err
		}
	}
	oldest, err := first(q, (*jobKey).columns, `SELECT key FROM jobs ORDER BY key LIMIT 1`)
	if oldest != nil {
		d.firstJob = earliest(d.firstJob, oldest.time())
	}
	return d, err
}

// eachUsageRow reads a range of rows. A database that has yet to be migrated has none, so its jobs are read in their place.
func (q querier) eachUsageRow(version int, r usageRange, each func(*usageRow) error) error {
	if version < usageVersion {
		return q.measureJobs(version, firstKey(r.from), firstKey(r.to), each)
	}
	var row usageRow
	columns := row.columns()
	return q.each(func(rows *sql.Rows) error {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		return each(&row)
	}, `SELECT * FROM usage WHERE grain = ? AND start >= ? AND start < ?`, r.grain, firstKey(r.from), firstKey(r.to))
}

// usageSums adds up rows to complete a Usage.
type usageSums struct {
	usage  Usage
	groups map[string]*groupSum
}

type groupSum struct {
	name   string
	counts usageCounts
	// intervals has the worker time of each, by its start.
	intervals map[time.Time]timeSum
}

func (s *usageSums) add(row *usageRow) error {
	name := row.repository
	switch s.usage.By {
	case ByWorkflow:
		name = row.workflow
	case ByProfile:
		name = row.profile
	}
	id := name
	if s.usage.By == ByRepository {
		id = strings.ToLower(name) // GitHub ignores its case
	}
	group := s.groups[id]
	if group == nil {
		group = &groupSum{intervals: map[time.Time]timeSum{}}
		s.groups[id] = group
	}
	group.name = name
	group.counts.add(&row.usageCounts)

	start := perDay.floor(row.start.time())
	if s.usage.Monthly {
		start = perMonth.floor(start)
	}
	worker := group.intervals[start]
	worker.add(row.worker)
	group.intervals[start] = worker
	return nil
}

func (s *usageSums) result() (u Usage, err error) {
	u = s.usage
	var total usageCounts
	intervals := map[time.Time]map[string]Hours{}
	for _, group := range s.groups {
		sum, err := group.counts.sum()
		if err != nil {
			return u, err
		}
		u.Groups = append(u.Groups, UsageGroup{group.name, sum})
		total.add(&group.counts)
		for start, worker := range group.intervals {
			if intervals[start] == nil {
				intervals[start] = map[string]Hours{}
			}
			intervals[start][group.name] = worker.hours()
		}
	}
	slices.SortFunc(u.Groups, func(a, b UsageGroup) int {
		return cmp.Or(cmp.Compare(b.Worker.AtLeast, a.Worker.AtLeast), cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Name, b.Name))
	})
	for _, start := range slices.SortedFunc(maps.Keys(intervals), time.Time.Compare) {
		u.Intervals = append(u.Intervals, UsageInterval{start, intervals[start]})
	}
	u.Total, err = total.sum()
	return u, err
}

func (c *usageCounts) sum() (UsageSum, error) {
	var waits histogram
	if err := waits.add(c.waits); err != nil {
		return UsageSum{}, err
	}
	return UsageSum{
		Jobs: c.jobs, Failed: c.failed, NoResult: c.noResult,
		Worker: c.worker.hours(), CPU: c.cpu.hours(), Waits: waits.describe(tiers[:]...),
	}, nil
}

func (s *timeSum) hours() Hours {
	return Hours{AtLeast: float64(s.millis) / float64(time.Hour.Milliseconds()), Missing: s.missing}
}
