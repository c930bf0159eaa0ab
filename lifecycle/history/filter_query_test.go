package history

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// SQLite uses the index of an expression only if the query repeats that exactly.
func TestRareFiltersUseTheirIndexes(t *testing.T) {
	db, err := openForWriting(filepath.Join(t.TempDir(), fileName))
	require.NoError(t, err)
	defer db.Close()
	for index, keys := range map[string]string{
		"jobs_by_workflow_file": keysByWorkflow, "jobs_by_ref": keysByBranch, "job_contexts_by_branch": keysByBranch, "workers_by_cause": keysByCause,
	} {
		var plan string
		require.NoError(t, transact(t.Context(), db, func(q querier) error {
			return q.each(func(rows *sql.Rows) error {
				var detail string
				err := rows.Scan(new(int), new(int), new(int), &detail)
				plan += detail + "\n"
				return err
			}, `EXPLAIN QUERY PLAN `+keys, Filter{}.arguments()...)
		}))
		assert.Regexp(t, `SEARCH \w+ USING .*INDEX `+index+` \(`, plan)
	}
}
