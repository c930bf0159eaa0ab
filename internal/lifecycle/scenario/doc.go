// Package scenario tests a manager through its public API, one behaviour a test. Each test runs the real listener
// and admitter against a simulated GitHub and host, on a virtual clock.
package scenario
