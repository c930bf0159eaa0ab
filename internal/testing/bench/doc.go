// Command bench reproduces the figures of docs/explanation/performance.md. It runs the pitcrew
// binary on this host's Docker engine, against a simulated GitHub, with history and the console on.
//
//	go run ./internal/testing/bench [-runs N] [-pitcrew FILE] [workflow] [second-run] [start] [scenario...]
//
// It needs Linux and a quiet machine. It builds pitcrew as a release is built, unless -pitcrew names one,
// and prints each figure's median, least and most. It removes what it made, also on Ctrl-C.
//
// The scenario confined starts an engine of its own, which takes root and nft. The benchmarks workflow,
// second-run and start run only if they are named, on an engine of their own. Package workflow describes them.
//
// # The floor
//
// Starting a container takes most of a start's time. So cold, burst and churn are ratios to the least that
// any manager could take on the same engine. The command measures that by serving the same jobs itself:
//
//   - It learns of a job at once, and makes a bare container from the same image: create, start, wait and remove.
//   - A runner connects once its container has started and a registration's time has passed, as if both had begun together.
//   - A slot is used again when its container exits, while that is being removed.
//   - It tries 1.5, 2, 3 and 6 starts at a time for each CPU, and the fastest counts.
//
// Each side first runs one job that is not timed. The ratio is the median of each run's own ratio, and one under 1 is noise.
//
// # What is simulated
//
//   - GitHub answers a registration in 300 ms, and any other call in 100 ms. An open poll learns of a job at once.
//   - The runner connects in milliseconds. The real one takes seconds on both sides, so users see a ratio nearer 1.
//   - Workers use the host's network, except in confined, so neither side pays for a bridge.
package main
