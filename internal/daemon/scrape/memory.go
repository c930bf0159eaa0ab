package scrape

import (
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/shirou/gopsutil/v4/process"
)

var (
	residentMemory = prometheus.NewDesc("process_resident_memory_bytes", "Resident memory size in bytes.", nil, nil)
	virtualMemory  = prometheus.NewDesc("process_virtual_memory_bytes", "Virtual memory size in bytes.", nil, nil)
)

// processMemory reports what Prometheus's process collector cannot read on macOS without cgo, which releases are built without.
type processMemory struct{}

func (processMemory) Describe(out chan<- *prometheus.Desc) {
	out <- residentMemory
	out <- virtualMemory
}

func (processMemory) Collect(out chan<- prometheus.Metric) {
	self := &process.Process{Pid: int32(os.Getpid())}
	memory, err := self.MemoryInfo()
	if err != nil {
		return
	}
	out <- prometheus.MustNewConstMetric(residentMemory, prometheus.GaugeValue, float64(memory.RSS))
	out <- prometheus.MustNewConstMetric(virtualMemory, prometheus.GaugeValue, float64(memory.VMS))
}
