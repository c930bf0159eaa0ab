package metrics

import (
	"context"
	"os"
	"runtime"
	"syscall"

	"github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"
)

// readProcess returns the series that dashboards expect of any process, less those that the system does not tell.
func readProcess(ctx context.Context) (s samples) {
	self := &process.Process{Pid: int32(os.Getpid())}
	if times, err := self.TimesWithContext(ctx); err == nil {
		s.addPlain("process_cpu_seconds_total", "CPU time used, in the process and in the kernel.", times.User+times.System)
	}
	if memory, err := self.MemoryInfoWithContext(ctx); err == nil {
		s.addPlain("process_resident_memory_bytes", "Memory that is resident.", float64(memory.RSS))
		s.addPlain("process_virtual_memory_bytes", "Address space that is mapped.", float64(memory.VMS))
	}
	if milliseconds, err := self.CreateTimeWithContext(ctx); err == nil {
		s.addPlain("process_start_time_seconds", "When the process started.", float64(milliseconds)/1000)
	}
	if open, err := self.NumFDsWithContext(ctx); err == nil {
		s.addPlain("process_open_fds", "Files that are open.", float64(open))
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		s.addPlain("process_max_fds", "How many files may be open.", float64(limit.Cur))
	}
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) == nil {
		s.addPlain("process_virtual_memory_max_bytes", "How much address space may be mapped.", float64(limit.Cur))
	}
	if runtime.GOOS != "linux" {
		return s // elsewhere, each scrape would run netstat
	}
	if total, err := net.IOCountersWithContext(ctx, false); err == nil && len(total) == 1 {
		s.addPlain("process_network_receive_bytes_total", "Bytes received in the process's network namespace.", float64(total[0].BytesRecv))
		s.addPlain("process_network_transmit_bytes_total", "Bytes sent in the process's network namespace.", float64(total[0].BytesSent))
	}
	return s
}
