// Package profile says what each tuning profile sets.
package profile

import (
	"fmt"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/tuning/knob"
)

// The values of cpu_tuning_profile.
const (
	None       = "none"
	LowLatency = "low-latency"
	Realtime   = "realtime"
)

// The values of cpu_tuning_power, besides default.
const (
	Performance = "performance"
	Held        = "held"
)

// kernelPriority is above the 1 to 10 that pollers use, so that they cannot hold up a CPU's timers and soft interrupts.
const kernelPriority = "11"

// Args returns a profile's kernel arguments.
func Args(name string) kernelargs.Line {
	if name == None {
		return nil
	}
	args := kernelargs.Line{"skew_tick=1", "tsc=nowatchdog", "rcupdate.rcu_normal_after_boot=1", "nosoftlockup"}
	if name == Realtime {
		args = append(args, "rcutree.kthread_prio="+kernelPriority)
	}
	return args
}

// Knobs returns what a profile and a power setting change on a running kernel.
func Knobs(name, power string, plan cpuplan.Plan) (knobs []knob.Knob) {
	housekeeping, exclusive := plan.Housekeeping.CPUs(), plan.Exclusive.CPUs()
	if name != None {
		knobs = []knob.Knob{
			knob.Sysctl("kernel.hung_task_timeout_secs", "600"),
			knob.Sysctl("kernel.nmi_watchdog", "0"),
			knob.Sysctl("kernel.numa_balancing", "0"),
			// Timers that are not pinned leave an exclusive core for housekeeping.
			knob.Sysctl("kernel.timer_migration", "1"),
			knob.Sysctl("kernel.watchdog_cpumask", housekeeping.String()),
			knob.Sysctl("net.core.busy_poll", "50"),
			knob.Sysctl("net.core.busy_read", "50"),
			// The host's end of each new pod interface does its work on housekeeping, and not on the CPU that sent the packet.
			{Path: Steering, Value: housekeeping.Mask(), Mask: true},
			knob.Sysctl("vm.stat_interval", "10"),
			knob.Sysctl("vm.swappiness", "10"),
			{Path: knob.HugePages, Value: "never"},
			{Path: "/sys/kernel/mm/ksm/run", Value: "0"},
			{Path: "/sys/bus/workqueue/devices/writeback/cpumask", Value: housekeeping.Mask(), Mask: true},
		}
	}
	if name == Realtime {
		// From 6.12 the kernel keeps 5% of each CPU for ordinary threads by itself. Before that, only throttling lets its workers
		// run beside a FIFO poller, and whatever waits for one would hang.
		unthrottled := knob.Sysctl("kernel.sched_rt_runtime_us", "-1")
		unthrottled.Since = "6.12"
		knobs = append(knobs, unthrottled)
		for _, cpu := range exclusive.List() {
			knobs = append(knobs, knob.Knob{Thread: fmt.Sprint("ksoftirqd/", cpu), Value: kernelPriority}, knob.Knob{Thread: fmt.Sprint("ktimers/", cpu), Value: kernelPriority})
		}
	}
	if power == Performance {
		knobs = append(knobs, Awake(exclusive)...)
	}
	return knobs
}

// Awake keeps CPUs out of every idle state, and at their full speed.
func Awake(cpus cpulist.Set) (knobs []knob.Knob) {
	for _, cpu := range cpus.List() {
		dir := fmt.Sprint(topology.CPUDir, "/cpu", cpu)
		knobs = append(knobs, knob.Knob{Path: dir + "/power/pm_qos_resume_latency_us", Value: "n/a"}, knob.Knob{Path: dir + knob.Governor, Value: "performance"})
	}
	return knobs
}

// Steering has the CPUs that each new interface steers its packets to.
const Steering = "/proc/sys/net/core/rps_default_mask"
