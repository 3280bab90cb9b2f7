package labtest

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// PeakMiB follows a process to its end, and returns its peak resident memory. Its rusage will not do, as that starts
// from the peak of the test's own large process.
func PeakMiB(pid int) (peak float64) {
	for ; ; time.Sleep(2 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // An error means that it has ended.
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kib float64
		if _, err := fmt.Sscan(rest, &kib); err != nil {
			return peak
		}
		peak = kib / 1024
	}
}

// PeakMiB follows the process to its end, and returns its peak resident memory.
func (p *Process) PeakMiB() float64 { return PeakMiB(p.cmd.Process.Pid) }
