//go:build race

package simulation

// The race detector makes a seed several times slower.
const defaultSeeds = 20
