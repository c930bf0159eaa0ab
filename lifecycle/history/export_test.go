package history

import "fmt"

// Version is that of a database which this package writes.
var Version = len(migrations)

// LimitPages makes SQLite find the disk full at that many pages, or at those it has.
func (s *Store) LimitPages(n int) error {
	_, err := s.writable.Load().Exec(fmt.Sprint("PRAGMA max_page_count = ", n))
	return err
}
