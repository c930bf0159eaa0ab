package history

import (
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"
)

// hostMeter measures the machine between one sample and the next.
type hostMeter struct {
	// busy and total are the CPU seconds at the last sample, or zero.
	busy, total float64
	cpus        int
}

// sample reports false if the machine cannot be measured.
func (m *hostMeter) sample() (HostSample, bool) {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return HostSample{}, false
	}
	before := *m
	m.mark()
	s := HostSample{Time: time.Now(), TotalCPUs: m.cpus, Memory: int64(memory.Total - memory.Available), TotalMemory: int64(memory.Total)}
	if before.total > 0 && m.total > before.total {
		s.CPUs = new(float64(m.cpus) * min(1, max(0, (m.busy-before.busy)/(m.total-before.total))))
	}
	return s, true
}

// mark begins the span of the next sample.
func (m *hostMeter) mark() {
	times, _ := cpu.Times(true) // none leaves the use of the CPUs unknown
	*m = hostMeter{cpus: len(times)}
	for _, t := range times {
		busy := t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		m.busy += busy
		m.total += busy + t.Idle + t.Iowait
	}
}
