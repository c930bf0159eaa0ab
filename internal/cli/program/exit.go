package program

import (
	"errors"
	"fmt"
)

// The exit statuses of a command that did not succeed.
const (
	ExitFailure = 1
	ExitUsage   = 2
)

// An exitError ends a command with a status of its own. A nil cause is not printed.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return "failed"
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

// Exit ends a command with a status, and prints nothing more.
func Exit(status int) error { return exitError{status: status} }

// Misuse marks a fault of the command line, or of a file or variable that it relies on. It returns nil for nil.
func Misuse(err error) error {
	if err == nil {
		return nil
	}
	return exitError{ExitUsage, err}
}

// Misusef is [Misuse] of a formatted error.
func Misusef(format string, args ...any) error { return Misuse(fmt.Errorf(format, args...)) }

// Outcome returns the exit status for a command's error, and whether the caller should print the error.
func Outcome(err error) (status int, needsPrinting bool) {
	if err == nil {
		return 0, false
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status, exit.cause != nil
	}
	return ExitFailure, true
}
