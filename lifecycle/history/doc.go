// Package history keeps what a manager's workers take with them: their jobs,
// waits, output and use of resources, in one SQLite database.
//
// A [Store] writes it, as a manager's observer and recorder:
//
//	store, err := history.Open(stateDir, history.Options{})
//	...
//	defer store.Close() // after Run has returned
//	config.Observers = append(config.Observers, store)
//	config.Recorder = store
//
// A [Reader] reads it, from any process, whether or not the manager runs.
//
// Names and output are written by whoever wrote the workflow, and are returned
// as they came. A zero time and a nil pointer mean unknown.
package history
