package history

import (
	"context"
	"database/sql"
	"errors"
)

// querier runs the statements of one transaction.
type querier struct {
	ctx context.Context
	tx  *sql.Tx
	// prepared holds statements by their text. A batch repeats a few, and preparing one costs more than running it.
	prepared map[string]*sql.Stmt
}

// transact commits what f does, unless it fails.
func transact(ctx context.Context, db *sql.DB, f func(querier) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit, and after an error that has already rolled back
	if err := f(querier{ctx, tx, map[string]*sql.Stmt{}}); err != nil {
		return err
	}
	return tx.Commit()
}

// withStatement calls use with a prepared statement, which lasts until the transaction ends.
func (q querier) withStatement(query string, use func(*sql.Stmt) error) (err error) {
	statement := q.prepared[query]
	delete(q.prepared, query) // it cannot run again while its rows are being read
	if statement == nil {
		statement, err = q.tx.PrepareContext(q.ctx, query)
		if err != nil {
			return err
		}
	}
	err = use(statement)
	q.prepared[query] = statement
	return err
}

// insert runs a statement, and returns the key of the last row that was inserted.
func (q querier) insert(query string, args ...any) (key int64, err error) {
	err = q.withStatement(query, func(statement *sql.Stmt) error {
		result, err := statement.ExecContext(q.ctx, args...)
		if err != nil {
			return err
		}
		key, err = result.LastInsertId()
		return err
	})
	return key, err
}

func (q querier) exec(query string, args ...any) error {
	return q.withStatement(query, func(statement *sql.Stmt) error {
		_, err := statement.ExecContext(q.ctx, args...)
		return err
	})
}

func (q querier) row(query string, args ...any) *sql.Row {
	return q.tx.QueryRowContext(q.ctx, query, args...)
}

// errEnough ends each early, and without an error.
var errEnough = errors.New("enough rows")

// each calls f for every row of a query.
func (q querier) each(f func(*sql.Rows) error, query string, args ...any) error {
	err := q.withStatement(query, func(statement *sql.Stmt) error {
		rows, err := statement.QueryContext(q.ctx, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := f(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// collect returns the rows of a query, each scanned into the fields of a T.
// Fields whose columns a database of an earlier version lacks stay zero.
func collect[T any](q querier, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	var columns []string
	err = q.each(func(rows *sql.Rows) (err error) {
		if columns == nil {
			columns, err = rows.Columns()
			if err != nil {
				return err
			}
		}
		all = append(all, *new(T))
		into := fields(&all[len(all)-1])
		return rows.Scan(into[:min(len(into), len(columns))]...)
	}, query, args...)
	return all, err
}

// first returns the row of a query that has at most one, or nil.
func first[T any](q querier, fields func(*T) []any, query string, args ...any) (*T, error) {
	all, err := collect(q, fields, query, args...)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	return &all[0], nil
}
