package history

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	fileName      = "history.db"
	damagedSuffix = ".damaged"

	commonOptions = "_pragma=busy_timeout(2000)&_pragma=cache_size(-512)"
	readOptions   = commonOptions + "&mode=ro"
	// With a write-ahead log, synchronous(normal) can lose the last moments to a power cut, but never the database.
	writeOptions = commonOptions + "&mode=rw&_txlock=immediate&_pragma=synchronous(normal)&_pragma=journal_size_limit(4194304)"
)

// fileSuffixes name the files that make up a database.
var fileSuffixes = []string{"-wal", "-shm", ""}

// connect returns a pool of connections, which are made as they are needed.
func connect(path, options string, connections int) *sql.DB {
	db, _ := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()) // fails only for an unknown driver
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(1)
	return db
}

// openForWriting makes or migrates a database.
func openForWriting(path string) (*sql.DB, error) {
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	db := connect(path, writeOptions, 1)
	// The version comes first, so that a newer database is left as it is.
	_, err := scanVersion(db.QueryRow(selectVersion))
	if err == nil {
		_, err = db.Exec(`PRAGMA auto_vacuum = incremental; PRAGMA journal_mode = wal`)
	}
	if err == nil {
		err = migrate(db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// makePrivate makes the file if need be, for its user alone. SQLite gives its other files the same mode.
func makePrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Closing any descriptor of a file drops the process's locks on it, so one that exists is not opened.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	switch {
	case errors.Is(err, fs.ErrExist):
		return os.Chmod(path, 0o600)
	case err != nil:
		return err
	}
	return file.Close()
}

// setAside moves a damaged database out of the way, over any earlier one.
func setAside(path string) error {
	for _, suffix := range fileSuffixes {
		to := path + damagedSuffix + suffix
		for _, err := range []error{os.Remove(to), os.Rename(path+suffix, to)} {
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// code returns the primary result code of an error of SQLite's, or zero.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func isDamage(err error) bool {
	return code(err) == sqlite3.SQLITE_CORRUPT || code(err) == sqlite3.SQLITE_NOTADB
}

// explain adds the file and the way out to an error.
func explain(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case isDamage(err) || errors.Is(err, errMalformed):
		return fmt.Errorf("history %s is damaged: %w; a manager that cannot write to it moves it to %s and starts a new one",
			path, err, fileName+damagedSuffix)
	case code(err) == sqlite3.SQLITE_FULL || code(err) == sqlite3.SQLITE_IOERR:
		return fmt.Errorf("history %s: %w; check that its disk has room", path, err)
	}
	return fmt.Errorf("history %s: %w", path, err)
}
