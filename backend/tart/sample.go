package tart

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

const (
	// sampleSpan is how far apart both scripts take their two readings of the CPUs.
	sampleSpan  = time.Second
	macOSSample = `export LC_ALL=C; top -l 2 -n 0 && vm_stat`
	linuxSample = `head -n 1 /proc/stat && sleep 1 && head -n 1 /proc/stat && cat /proc/meminfo`
)

// Sample measures a worker from inside, for a second, as the host sees only what
// a VM was given. A VM is never throttled: it has its CPUs and no more.
func (b *Backend) Sample(ctx context.Context, name string) (backend.Sample, error) {
	r, err := b.workers.read(name)
	if err != nil {
		return backend.Sample{}, err
	}
	script, parse := linuxSample, parseLinux
	if r.Hardware.macOS() {
		script = macOSSample
		parse = parseMacOS
	}
	out, err := b.tart.inGuest(ctx, r, nil, script)
	if err != nil {
		return backend.Sample{}, fmt.Errorf("sample %s: %w", name, err)
	}
	memory, idle, err := parse(string(out))
	if err != nil {
		return backend.Sample{}, fmt.Errorf("sample %s: %w", name, err)
	}
	return backend.Sample{Memory: max(0, memory), Span: sampleSpan, CPUs: min(1, max(0, 1-idle)) * float64(r.Hardware.CPUs)}, nil
}

var (
	counterLine = regexp.MustCompile(`(?m)^([^:\n]+): +(\d{1,12})\b`)
	pageSize    = regexp.MustCompile(`page size of (\d{1,6}) bytes`)
	idlePercent = regexp.MustCompile(`(?m)^CPU usage:.* (\d+(?:\.\d+)?)% idle`)
	cpuTicks    = regexp.MustCompile(`(?m)^cpu((?: +\d+){8})`)
)

// counters reads the lines of the form "NAME: NUMBER".
func counters(text string) map[string]int64 {
	all := map[string]int64{}
	for _, match := range counterLine.FindAllStringSubmatch(text, -1) {
		all[match[1]], _ = strconv.ParseInt(match[2], 10, 64)
	}
	return all
}

// parseMacOS returns the bytes in use as Activity Monitor counts them, and the fraction of time that was idle.
func parseMacOS(text string) (memory int64, idle float64, err error) {
	size := pageSize.FindStringSubmatch(text)
	readings := idlePercent.FindAllStringSubmatch(text, -1)
	pages := counters(text)
	if size == nil || len(readings) != 2 || pages["Anonymous pages"] == 0 {
		return 0, 0, errors.New("top and vm_stat printed something unexpected")
	}
	bytes, _ := strconv.ParseInt(size[1], 10, 64)
	percent, _ := strconv.ParseFloat(readings[1][1], 64) // the first covers no interval
	used := pages["Anonymous pages"] - pages["Pages purgeable"] + pages["Pages wired down"] + pages["Pages occupied by compressor"]
	return used * bytes, percent / 100, nil
}

// parseLinux returns the bytes that are not available, and the fraction of time that was idle.
func parseLinux(text string) (memory int64, idle float64, err error) {
	const idleColumn, ioWaitColumn = 3, 4
	readings := cpuTicks.FindAllStringSubmatch(text, -1)
	kib := counters(text)
	if len(readings) != 2 || kib["MemTotal"] == 0 {
		return 0, 0, errors.New("/proc/stat and /proc/meminfo hold something unexpected")
	}
	var total, idleTicks float64
	for i, sign := range []float64{-1, 1} {
		for column, field := range strings.Fields(readings[i][1]) {
			ticks, _ := strconv.ParseFloat(field, 64)
			total += sign * ticks
			if column == idleColumn || column == ioWaitColumn {
				idleTicks += sign * ticks
			}
		}
	}
	idle = 1
	if total > 0 {
		idle = idleTicks / total
	}
	return (kib["MemTotal"] - kib["MemAvailable"]) << 10, idle, nil
}
