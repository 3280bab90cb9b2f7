package cmk

import (
	"syscall"
	"unsafe"

	"pinion/pkg/base/cpulist"
)

// setAffinity moves the calling thread. The mask is built by hand because unix.CPUSet ends at 1,024 CPUs.
func setAffinity(cpus cpulist.Set) error {
	mask := make([]uint64, cpus.Last()/64+1)
	for _, cpu := range cpus.List() {
		mask[cpu/64] |= 1 << (cpu % 64)
	}
	if _, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, uintptr(len(mask)*8), uintptr(unsafe.Pointer(&mask[0]))); errno != 0 {
		return errno
	}
	return nil
}
