package cmk

import (
	"slices"
	"syscall"
	"unsafe"

	"k8s.io/utils/cpuset"
)

// setAffinity moves the calling thread. The mask is built by hand because unix.CPUSet ends at 1,024 CPUs.
func setAffinity(cpus cpuset.CPUSet) error {
	list := cpus.List()
	mask := make([]uint64, slices.Max(list)/64+1)
	for _, cpu := range list {
		mask[cpu/64] |= 1 << (cpu % 64)
	}
	if _, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, uintptr(len(mask)*8), uintptr(unsafe.Pointer(&mask[0]))); errno != 0 {
		return errno
	}
	return nil
}
