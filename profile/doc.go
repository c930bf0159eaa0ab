// Package profile describes service classes: what a worker looks like, what it
// costs, and how many there should be at a given time. It does no I/O.
//
// A [Profile] has two parts. Its [Spec] stays the same: labels, image, limits,
// hooks and its claim on the budget. Its [Capacity] may change with the clock:
// the most workers, and how many to keep warm. [Fixed] makes a profile with one
// capacity, and [Scheduled] one that follows a weekly [Schedule]. For any other
// rule, implement the interface, and check it with [Validate]. One that is also a
// [Notifier] can tell a manager that its capacity has changed.
//
// The package also holds the two value types that the others share:
// [Quantities], for budgets and costs, and [Secret], for text that must not be printed.
package profile
