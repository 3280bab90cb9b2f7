package knob

import "golang.org/x/sys/unix"

func setPriority(pid int, priority uint32) error {
	policy := uint32(unix.SCHED_FIFO)
	if priority == 0 {
		policy = unix.SCHED_NORMAL
	}
	return unix.SchedSetAttr(pid, &unix.SchedAttr{Policy: policy, Priority: priority}, 0)
}
